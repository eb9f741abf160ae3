package workspace

import (
	"strings"

	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/ledger"
	"surety/internal/state"
)

// Tasks returns every task, oldest first.
func (w *Workspace) Tasks() ([]*state.Task, error) {
	events, err := w.Ledger.Find(ledger.Query{Types: state.TaskTypes()})
	return state.Tasks(events), err
}

// Task returns the task whose id is, or begins with, prefix.
func (w *Workspace) Task(prefix string) (*state.Task, error) {
	tasks, err := w.Tasks()
	if err != nil {
		return nil, err
	}
	return Pick(tasks, func(t *state.Task) string { return t.ID }, "t-", prefix, "task", "surety task list --all")
}

// Pick returns the one item whose id begins with prefix, which may leave out
// the mark that all such ids begin with. The command list shows them all.
func Pick[T any](items []T, id func(T) string, mark, prefix, noun, list string) (T, error) {
	var none, picked T
	var ids []string
	want := mark + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(prefix)), mark)
	for _, item := range items {
		if want != mark && strings.HasPrefix(id(item), want) {
			picked, ids = item, append(ids, id(item))
		}
	}
	switch len(ids) {
	case 0:
		return none, fail.Usagef("there is no %s %q; `%s` shows them", noun, prefix, list)
	case 1:
		return picked, nil
	}
	return none, fail.Usagef("%q could be any of %s; give more of the id", prefix, strings.Join(ids, ", "))
}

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
