package harness

import (
	"strings"
	"testing"
)

func TestIdentify(t *testing.T) {
	const claude = "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=s AI_AGENT=claude-code_2-1-328_agent"
	for env, want := range map[string]Identity{
		claude:         {"claude", "2.1.328", "s"},
		"CLAUDECODE=1": {Harness: "claude"},
		"CODEX_THREAD_ID=sub CODEX_SESSION_ID=s CODEX_VERSION=0.169.0": {"codex", "0.169.0", "s"},
		claude + " CODEX_THREAD_ID=c CODEX_SESSION_ID=c":               {"codex", "", "c"},
		"COPILOT_CLI=1 COPILOT_AGENT_SESSION_ID=s":                     {"copilot", "", "s"},
		"PI_CODING_AGENT=true AI_AGENT=pi PI_SESSION_ID=s":             {"pi", "", "s"},

		"PI_CODING_AGENT=true": {Harness: "pi"},
		"GEMINI_CLI=1":         {Harness: "gemini"},
		"OPENCODE=1 AGENT=1":   {Harness: "opencode"},
		"CURSOR_AGENT=1":       {Harness: "cursor"},
		"AI_AGENT=acme@2.0":    {Harness: "acme", Version: "2.0"},
		"AI_AGENT=1":           {Harness: "generic"},

		// A person's own shell.
		"":                            {},
		"CLAUDECODE=0 AI_AGENT=false": {},
		"ANTHROPIC_API_KEY=k CLAUDE_CONFIG_DIR=d CLAUDE_CODE_USE_BEDROCK=1 GEMINI_API_KEY=k": {},
		"CODEX_HOME=d CODEX_VERSION=1 COPILOT_MODEL=m PI_MODEL=m CURSOR_TRACE_ID=t AGENT=1":  {},
	} {
		vars := map[string]string{}
		for pair := range strings.FieldsSeq(env) {
			name, value, _ := strings.Cut(pair, "=")
			vars[name] = value
		}
		got, ok := Identify(func(name string) string { return vars[name] })
		if got != want || ok != (want != Identity{}) {
			t.Errorf("%s: got %+v, %t; want %+v", env, got, ok, want)
		}
	}
}
