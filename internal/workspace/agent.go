package workspace

import (
	"cmp"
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

func (w *Workspace) transcriptLink(agent event.Actor) string {
	return filepath.Join(w.Repo.Home(), "transcripts", ledger.SessionName(agent))
}

// NoteTranscript remembers where the harness logs the actor's session, which
// is the only place where some harnesses name the model.
func (w *Workspace) NoteTranscript(path string) error {
	link := w.transcriptLink(w.Actor)
	if known, _ := os.ReadFile(link); path == "" || string(known) == path {
		return nil
	}
	return disk.WriteCache(link, []byte(path))
}

// Model returns the model that agent's session last used, or "" if unknown.
func (w *Workspace) Model(agent event.Actor) string {
	adapter, ok := adapters.Find(agent.Harness)
	path, err := os.ReadFile(w.transcriptLink(agent))
	if !ok || err != nil {
		return agent.Model
	}
	return cmp.Or(agent.Model, adapter.Model(string(path)))
}
