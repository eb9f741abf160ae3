package share

import (
	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/ledger"
	"surety/internal/workspace"
)

// Repair makes a damaged ledger readable, and has the next sync bring back all
// that the remote has of what was lost.
func Repair(w *workspace.Workspace) ([]ledger.Repair, error) {
	if w.Actor.Kind != event.ByPerson {
		return nil, fail.Refusef("only a person can repair the ledger, and this looks like an agent's shell\ntell the user what `surety ledger check` says")
	}
	for path, m := range memories(w) {
		for name, k := range m.Chains {
			m.Chains[name] = known{Head: k.Head, Lost: k.Lost}
		}
		if err := m.save(path); err != nil {
			return nil, err
		}
	}
	return w.Ledger.Repair()
}
