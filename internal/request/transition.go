package request

import (
	"slices"

	"surety/internal/event"
	"surety/internal/ledger"
	"surety/internal/policy"
	"surety/internal/state"
)

// Transition returns the last approval of a config, if that is of next, and
// approvals that count lead to it from the desk's own. It is nil otherwise.
func (d *Desk) Transition(next *policy.Config) (*Ruling, error) {
	rulings, err := d.rulings(event.KindKey(event.AskPolicy))
	if rulings = slices.DeleteFunc(rulings, func(r Ruling) bool { return !r.Approved }); len(rulings) == 0 {
		return nil, err
	}
	// A version is named by its text, so a root is what it says whoever wrote it.
	roots, err := d.w.Ledger.Find(ledger.Query{Types: []string{event.TypePolicy}})
	versions := map[event.Digest]event.Policy{}
	for _, root := range state.All[event.Policy](roots) {
		if root.Body.Prev == "" {
			versions[root.Body.Version()] = root.Body
		}
	}
	var last event.Policy
	for _, r := range rulings {
		last = event.SubjectOf[event.Policy](r.Question)
		versions[last.Version()] = last
	}
	means := func(v event.Policy, c *policy.Config) bool {
		p, _ := policy.Given([]byte(v.Text))
		return p != nil && p.Equal(c)
	}
	for v, known := last, means(last, next); known; v, known = versions[v.Prev] {
		if means(v, d.policy.Config) {
			return &rulings[len(rulings)-1], err
		}
	}
	return nil, err
}
