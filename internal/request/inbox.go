package request

import (
	"slices"
	"strings"

	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/ledger"
	"surety/internal/policy"
	"surety/internal/state"
	"surety/internal/workspace"
)

// Inbox returns the requests that wait for an answer, oldest first.
func (d *Desk) Inbox() ([]event.Request, error) {
	current, err := d.current()
	if err != nil {
		return nil, err
	}
	var open []event.Request
	for _, r := range current {
		answered, err := d.answered(r)
		if err != nil {
			return nil, err
		} else if !answered {
			open = append(open, r)
		}
	}
	return open, nil
}

func (d *Desk) answered(r event.Request) (bool, error) {
	if r.Kind != event.AskHold {
		ruling, err := d.Ruling(r.Question)
		return ruling != nil, err
	}
	rulings, err := d.HoldRulings()
	return !slices.ContainsFunc(event.SubjectOf[event.Hold](r.Question).Entries, func(entry event.Digest) bool {
		return rulings[entry] == nil
	}), err
}

// HoldRulings returns the newest ruling on each flagged entry that has one. A
// waiver is left out once its test has passed.
func (d *Desk) HoldRulings() (map[event.Digest]*Ruling, error) {
	rulings, err := d.Rulings(event.KindKey(event.AskHold))
	if err != nil || len(rulings) == 0 {
		return nil, err
	}
	byEntry := map[event.Digest]*Ruling{}
	for i, r := range rulings {
		for _, entry := range event.SubjectOf[event.Hold](r.Question).Entries {
			byEntry[entry] = &rulings[i]
		}
	}
	verdicts, err := d.w.Verdicts(ledger.Query{Key: event.WaiverEndedKey})
	for _, v := range verdicts {
		for _, f := range v.Body.Flags {
			if r := byEntry[f.Binding]; f.Kind == event.FlagWaiverEnded && r != nil && event.Compare(r.Event, v.Event) < 0 {
				delete(byEntry, f.Binding)
			}
		}
	}
	return byEntry, err
}

// current returns the requests that have not lapsed, answered or not.
func (d *Desk) current() ([]event.Request, error) {
	recorded, err := d.recorded()
	if err != nil {
		return nil, err
	}
	var current []event.Request
	for _, r := range recorded {
		if lapsed, err := d.lapsed(r); err != nil {
			return nil, err
		} else if !lapsed {
			current = append(current, r)
		}
	}
	// An edit of the config is a question before any verdict has met it. One
	// that does not parse is not, and commands that use it say why.
	if edit, err := d.policyEdit(); err == nil && edit != nil {
		current = append(current, *edit)
	}
	return distinct(current), nil
}

func (d *Desk) recorded() ([]event.Request, error) {
	events, err := d.w.Ledger.Find(ledger.Query{Types: []string{event.TypeRequest}})
	var requests []event.Request
	for _, r := range state.All[event.Request](events) {
		requests = append(requests, r.Body)
	}
	return requests, err
}

func distinct(requests []event.Request) []event.Request {
	seen := map[string]bool{}
	return slices.DeleteFunc(requests, func(r event.Request) bool {
		again := seen[r.ID()]
		seen[r.ID()] = true
		return again
	})
}

// lapsed reports whether what r asks about has been overtaken.
func (d *Desk) lapsed(r event.Request) (bool, error) {
	if r.Kind == event.AskPolicy && d.policy.Propose([]byte(event.SubjectOf[event.Policy](r.Question).Text)).ID() != r.ID() {
		return true, nil
	}
	if r.Task != "" {
		t, err := d.w.Task(r.Task)
		if err != nil || t.Closure != nil || r.Kind == event.AskContract && ForContract(t).ID() != r.ID() {
			return true, err
		}
	}
	last, err := d.w.Verdicts(ledger.Query{Key: event.LineKey(r.Line), Last: 1})
	return len(last) == 1 && !slices.Contains(last[0].Body.Requests, r.ID()), err
}

// policyEdit returns the request for the config on disk, or nil if that is in force.
func (d *Desk) policyEdit() (*event.Request, error) {
	data, err := policy.OnDisk(d.w)
	if err != nil || data == nil {
		return nil, err
	}
	config, err := policy.Parse(data)
	if err != nil || config.Equal(d.policy.Config) && !d.policy.Forked() {
		return nil, err
	}
	return new(d.ForPolicy(data)), nil
}

// Find returns the request that name stands for: an id or the start of one,
// "policy" for the config as it now stands, or "task:ID" for a contract.
func (d *Desk) Find(name string) (event.Request, error) {
	if id, ok := strings.CutPrefix(name, "task:"); ok {
		t, err := d.w.Task(id)
		if err != nil {
			return event.Request{}, err
		}
		return ForContract(t), nil
	}
	if name == "policy" {
		edit, err := d.policyEdit()
		if err != nil {
			return event.Request{}, err
		} else if edit == nil {
			return event.Request{}, fail.Usagef("%s has no change to decide on", policy.Path)
		}
		return *edit, nil
	}
	current, err := d.current()
	if err != nil {
		return event.Request{}, err
	}
	recorded, err := d.recorded()
	if err != nil {
		return event.Request{}, err
	}
	r, err := workspace.Pick(distinct(slices.Concat(current, recorded)), event.Request.ID, "q-", name, "request", "surety inbox")
	if err != nil || slices.ContainsFunc(current, func(c event.Request) bool { return c.ID() == r.ID() }) {
		return r, err
	}
	// A person may always change an answer that they gave.
	if ruling, err := d.Ruling(r.Question); err != nil || ruling != nil {
		return r, err
	}
	return event.Request{}, fail.Refusef("%s has lapsed: what it asked about has changed since; `surety inbox` shows what is open now", r.ID())
}

// Waivers returns the failures of the base that a person has accepted, and
// whose tests have not passed since.
func (d *Desk) Waivers() ([]event.Flag, error) {
	rulings, err := d.HoldRulings()
	if err != nil {
		return nil, err
	}
	recorded, err := d.recorded()
	waived := []event.Flag{}
	for _, r := range recorded {
		for _, f := range r.Flags {
			if ruling := rulings[f.Binding]; f.Kind == event.FlagBaseFailure && ruling != nil && ruling.Approved {
				f.Holds, f.Cleared = false, ruling.String()
				waived = append(waived, f)
				delete(rulings, f.Binding)
			}
		}
	}
	return waived, err
}
