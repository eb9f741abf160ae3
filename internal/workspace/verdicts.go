package workspace

import (
	"surety/internal/event"
	"surety/internal/ledger"
	"surety/internal/state"
)

// Verdicts returns the verdicts that q selects, oldest first.
func (w *Workspace) Verdicts(q ledger.Query) ([]state.Recorded[event.Verdict], error) {
	q.Types = []string{event.TypeVerdict}
	events, err := w.Ledger.Find(q)
	return state.All[event.Verdict](events), err
}

// WithEvidence returns flags with the lines that this machine has for each
// after the first line of its detail.
func (w *Workspace) WithEvidence(flags []event.Flag) []event.Flag {
	shown := append([]event.Flag{}, flags...)
	for i, f := range shown {
		if f.Evidence == "" {
			continue
		}
		if lines, ok := w.Ledger.Blob(f.Evidence); ok {
			shown[i].Detail += "\n" + string(lines)
		}
	}
	return shown
}
