package workspace

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"surety/internal/disk"
	"surety/internal/event"
	"surety/internal/harness"
	"surety/internal/harness/adapters"
	"surety/internal/ledger"
)

// agent returns the agent whose shell this is, if it looks like one's.
func (w *Workspace) agent() (event.Actor, bool) {
	id, seen := harness.Identify(os.Getenv)
	a := event.Actor{Kind: event.ByAgent, Harness: id.Harness, Session: id.Session}
	a.Model = w.Model(a)
	// What an agent calls itself only fills in what no adapter saw.
	named := os.Getenv("SURETY_AGENT")
	if parts := strings.SplitN(named, "/", 3); a.Model == "" {
		a.Name = named
		if len(parts) > 1 {
			a.Model = parts[1]
		}
	}
	return a, seen || named != ""
}

// A session is what hooks have learnt about an agent session.
type session struct{ Transcript, Model string }

func (w *Workspace) sessionPath(agent event.Actor) string {
	return filepath.Join(w.Repo.Home(), "sessions", ledger.SessionName(agent))
}

func (w *Workspace) session(agent event.Actor) (s session) {
	if data, err := os.ReadFile(w.sessionPath(agent)); err != nil || json.Unmarshal(data, &s) != nil {
		return session{}
	}
	return s
}

// NoteSession remembers the actor's model, if a payload named it, and where the
// harness logs its session, which is the only place where some harnesses do.
func (w *Workspace) NoteSession(transcript string) error {
	known := w.session(w.Actor)
	now := session{cmp.Or(transcript, known.Transcript), cmp.Or(w.Actor.Model, known.Model)}
	if now == known {
		return nil
	}
	data, _ := json.Marshal(now) // Strings always marshal.
	return disk.WriteCache(w.sessionPath(w.Actor), data)
}

// Model returns the model that agent's session last used, or "" if unknown.
func (w *Workspace) Model(agent event.Actor) string {
	adapter, ok := adapters.Find(agent.Harness)
	if !ok || agent.Model != "" {
		return agent.Model
	}
	s := w.session(agent)
	return cmp.Or(adapter.Model(s.Transcript), s.Model)
}
