package claude

import (
	"encoding/json"

	"surety/internal/harness"
)

type reply struct {
	Decision string   `json:"decision,omitempty"`
	Reason   string   `json:"reason,omitempty"`
	Notice   string   `json:"systemMessage,omitempty"`
	Specific specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext,omitempty"`
	// Permission is never "allow", which would pass over the user's own rules.
	Permission string `json:"permissionDecision,omitempty"`
	Why        string `json:"permissionDecisionReason,omitempty"`
}

// Reply words a for Claude Code. Block counts only at a Stop, since elsewhere
// the same words would throw away the user's prompt. Context counts at the
// start of a session or turn, after a tool call, and along with a Block. A
// headless run shows no Notice from the start or the end of the session.
func (Adapter) Reply(p harness.Payload, a harness.Answer) []byte {
	r := reply{Notice: a.Notice}
	if p.Kind == harness.Stop && a.Block != "" {
		r.Decision, r.Reason = "block", a.Block
		if a.Context != "" {
			r.Reason += "\n\n" + a.Context
		}
	}
	if event := contextEvent(p); event != "" && a.Context != "" {
		r.Specific = specific{Event: event, Text: a.Context}
	}
	if p.Kind == harness.ToolStart && a.Deny != "" {
		r.Specific = specific{Event: "PreToolUse", Permission: "deny", Why: a.Deny}
	}
	if r == (reply{}) {
		return nil
	}
	out, _ := json.Marshal(r) // Strings always encode.
	return append(out, '\n')
}

// contextEvent names the event behind p if it takes context. Claude Code
// rejects context that names any other.
func contextEvent(p harness.Payload) string {
	switch {
	case p.Kind == harness.SessionStart:
		return "SessionStart"
	case p.Kind == harness.TurnStart:
		return "UserPromptSubmit"
	case p.Kind == harness.ToolDone && p.Tool.Outcome == harness.Failed:
		return "PostToolUseFailure"
	case p.Kind == harness.ToolDone:
		return "PostToolUse"
	}
	return ""
}
