// Package hook is the door through which harnesses report what their agent does.
package hook

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"surety/internal/disk"
	"surety/internal/event"
	"surety/internal/guard"
	"surety/internal/harness"
	"surety/internal/harness/adapters"
	"surety/internal/ledger"
	"surety/internal/nesting"
	"surety/internal/policy"
	"surety/internal/turn"
	"surety/internal/workspace"
)

const (
	// maxPayload is well above a tool call that writes the largest file a model can.
	maxPayload = 64 << 20
	// maxDepth leaves room for whatever an MCP server answers.
	maxDepth = 1000
	// maxCommand is how much of a shell command the trace keeps.
	maxCommand = 16 << 10
)

// Run reads one payload of the named harness and answers it. Whatever goes
// wrong, the agent is let through; the cause goes to errOut and, at a stop, to
// the user.
func Run(ctx context.Context, name string, in io.Reader, out, errOut io.Writer) {
	adapter, ok := adapters.Find(name)
	if !ok {
		fmt.Fprintf(errOut, "surety: there is no harness %q; `surety harness list` names them\n", name)
		return
	}
	if probe := os.Getenv(harness.ProbeVar); probe != "" {
		fmt.Fprintln(out, probe)
		return
	}
	var p harness.Payload
	answer, err := guarded(func() (harness.Answer, error) {
		data, err := io.ReadAll(io.LimitReader(in, maxPayload+1))
		if err != nil {
			return harness.Answer{}, err
		} else if len(data) > maxPayload {
			return harness.Answer{}, fmt.Errorf("the payload is over the limit of %d MiB", maxPayload>>20)
		} else if err := nesting.Check(data, maxDepth); err != nil {
			return harness.Answer{}, fmt.Errorf("the payload is %w", err)
		}
		if p, err = adapter.Translate(data); err != nil || p.Kind == harness.Other {
			return harness.Answer{}, err
		}
		w, on := find(adapter, p)
		if !on {
			return harness.Answer{}, nil
		}
		return handle(ctx, w, p)
	})
	if err != nil {
		fmt.Fprintln(errOut, "surety:", err)
		if answer = (harness.Answer{}); p.Kind == harness.Stop {
			answer.Notice = faultNotice(err)
		}
	}
	_, _ = out.Write(adapter.Reply(p, answer)) // A harness that has gone needs no answer.
}

func guarded(do func() (harness.Answer, error)) (answer harness.Answer, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return do()
}

// find returns the work tree in which the agent is. If its shell has wandered
// out of the project's clone, that is still the project.
func find(adapter harness.Adapter, p harness.Payload) (*workspace.Workspace, bool) {
	agent := event.Actor{Kind: event.ByAgent, Harness: adapter.Name(), Model: p.Model, Session: p.Session}
	if p.Cwd == "" {
		p.Cwd, _ = os.Getwd() // With none, no work tree is found.
	}
	here, on := workspace.ForHook(p.Cwd, agent)
	if project, ok := workspace.ForHook(adapter.Project(), agent); ok && (!on || here.Repo.CommonDir != project.Repo.CommonDir) {
		return project, true
	}
	return here, on
}

func handle(ctx context.Context, w *workspace.Workspace, p harness.Payload) (harness.Answer, error) {
	switch p.Kind {
	case harness.ToolStart:
		return admit(ctx, w, p)
	case harness.ToolDone:
		return harness.Answer{}, w.Ledger.Trace(w.Actor).Add(call(w, p))
	}
	if err := w.NoteSession(p.Transcript); err != nil {
		return harness.Answer{}, err
	}
	if p.Kind == harness.SessionStart || p.Kind == harness.TurnStart {
		return harness.Answer{}, turn.Begin(ctx, w, p.Kind == harness.TurnStart && !p.Synthetic)
	}
	w.Actor.Model = w.Model(w.Actor)
	switch {
	case p.Kind != harness.Stop:
		return harness.Answer{}, turn.Abort(ctx, w)
	case p.Busy: // The tree is still changing, and another stop will follow.
		return harness.Answer{}, nil
	}
	result, err := turn.Stop(ctx, w, p.LastMessage)
	return answerTo(result), err
}

// admit reads the ledger only if the rules have gone from their cache.
func admit(ctx context.Context, w *workspace.Workspace, p harness.Payload) (harness.Answer, error) {
	rules, ok := policy.CachedRules(w)
	if !ok {
		loaded, err := policy.Load(ctx, w)
		if err != nil {
			return harness.Answer{}, err
		}
		rules = loaded.Rules()
	}
	denial := guard.Scene{Location: w.Repo.Location, Rules: rules, Dir: cmp.Or(p.Cwd, w.Repo.Root)}.Judge(p.Tool)
	if denial == nil {
		return harness.Answer{}, nil
	}
	c := call(w, p)
	c.Outcome, c.Guard = ledger.Denied, string(denial.Guard)
	_ = w.Ledger.Trace(w.Actor).Add(c) // A refusal stands even if it cannot be recorded.
	return harness.Answer{Deny: "Surety: " + denial.Why}, nil
}

func call(w *workspace.Workspace, p harness.Payload) ledger.Call {
	t := p.Tool
	c := ledger.Call{
		ID: t.ID, Time: time.Now().UTC(), Actor: w.Actor, Subagent: p.Subagent, Kind: string(t.Kind), Tool: t.Name,
		Command: t.Command[:min(len(t.Command), maxCommand)], Target: t.Target, Outcome: string(t.Outcome), Exit: t.Exit,
	}
	for _, path := range t.Paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.Cwd, path)
		}
		if rel, inside := disk.Within(w.Repo.Root, disk.Real(path)); inside {
			path = rel
		}
		c.Paths = append(c.Paths, path)
	}
	return c
}
