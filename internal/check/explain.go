package check

import (
	"context"
	"slices"

	"surety/internal/event"
	"surety/internal/policy"
	"surety/internal/units"
)

const (
	whyFull    = "--full reuses nothing"
	whySetting = "its definition, setup, carried files or toolchain changed"
	whyNever   = "it has no earlier result"
)

// whyFirst says why there is no earlier run of a unit to look at.
func (p *plan) whyFirst() string {
	switch {
	case p.Full:
		return whyFull
	case !p.Explain || len(p.witnesses) > 0:
		return whyNever
	}
	receipts, _ := cleanReceipts(p.w, event.CheckKey(p.check.Name), 30) // Looking for witnesses gave the ledger's error.
	for _, receipt := range receipts {
		if receipt.Body.Evidence != "" {
			return whySetting
		}
	}
	return whyNever
}

// whyNot says how a unit's inputs differ from those of an earlier run.
func (p *plan) whyNot(ctx context.Context, s *step, w *witness, run unitRun) string {
	if !p.Explain {
		return ""
	}
	changed, known := p.changes[run.Tree]
	if !known {
		// The tree may be gone, which leaves the files unnamed.
		if entries, err := p.w.Repo.Entries(ctx, run.Tree); err == nil {
			changed = p.tree.Changes(treeOf(p.check, entries))
		}
		p.changes[run.Tree] = changed
	}
	if run.Key == s.Key {
		if stale := p.staleRead(w, run); stale != "" {
			return p.graph.Explain(stale, changed)
		}
		return ""
	}
	return p.graph.ExplainKey(s.Unit, changed)
}

// WhyRun says why c has no pass on tree that can be reused whole.
func (r *Runner) WhyRun(ctx context.Context, tree string, c *policy.Check, history History) (string, error) {
	switch {
	case r.Full:
		return whyFull, nil
	case c.Critical:
		return "it is `critical`", nil
	case slices.ContainsFunc(history, func(old Result) bool { return old.Status != event.Pass }):
		return "it has failed on the same inputs", nil
	}
	receipts, err := cleanReceipts(r.w, event.CheckKey(c.Name), 30)
	for _, receipt := range slices.Backward(receipts) {
		if b := receipt.Body; b.Purpose == event.OnChange && b.Status == event.Pass {
			old, goneErr := r.w.Repo.Entries(ctx, b.Tree)
			now, err := r.Entries(ctx, tree)
			if changed := treeOf(c, now).Changes(treeOf(c, old)); goneErr == nil && len(changed) > 0 {
				return units.Changed(changed), err
			}
			return whySetting, err
		}
	}
	return "it has no earlier pass", err
}
