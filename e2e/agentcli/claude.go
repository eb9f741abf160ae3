package agentcli

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

// Claude returns Claude Code, allowed to run commands, edit files, use skills
// and start subagents. It skips the test if make has not installed the CLI.
func Claude(t testing.TB) *CLI {
	t.Helper()
	return &CLI{
		program: find(t, "Claude Code", "@anthropic-ai/claude-code-*/claude"),
		Home:    t.TempDir(),
		args: []string{
			"-p", "--output-format", "stream-json", "--verbose", "--include-hook-events",
			"--allowedTools", "Bash,Write,Edit,Read,Skill,Agent", "--permission-mode", "dontAsk",
		},
		env: func(modelURL string) []string {
			return []string{
				"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_MAX_RETRIES=0",
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",
			}
		},
		read: readClaude,
	}
}

func readClaude(r *Result) error {
	err := errors.New("the output has no result")
	for line := range strings.Lines(r.Stream) {
		var e struct {
			Type    string `json:"type"`
			Subtype string `json:"subtype"`
			Session string `json:"session_id"`
			Content string `json:"content"`
			Result  string `json:"result"`
			IsError bool   `json:"is_error"`
		}
		_ = json.Unmarshal([]byte(line), &e) // Lines of other shapes are of no interest.
		switch {
		case e.Type == "result":
			r.Text, r.Failed, r.Session, err = e.Result, e.IsError, e.Session, nil
		case e.Type == "system" && e.Subtype == "informational": // Each line reads "EVENT says: TEXT".
			r.Notices = append(r.Notices, e.Content)
		}
	}
	return err
}
