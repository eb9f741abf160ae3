package request

import (
	"slices"
	"strings"

	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/ledger"
	"surety/internal/policy"
	"surety/internal/state"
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
	for _, entry := range event.SubjectOf[event.Hold](r.Question).Entries {
		if ruling, err := d.HoldRuling(entry); ruling == nil {
			return false, err
		}
	}
	return true, nil
}

// current returns the requests that have not lapsed, answered or not: those
// that the newest verdict on a line of work still makes.
func (d *Desk) current() ([]event.Request, error) {
	lines, err := d.w.Ledger.Subjects(event.LineKey(""), true)
	if err != nil {
		return nil, err
	}
	var recorded []state.Recorded[event.Request]
	for _, line := range lines {
		asked, err := d.askedOn(line)
		if err != nil {
			return nil, err
		}
		recorded = append(recorded, asked...)
	}
	slices.SortFunc(recorded, func(a, b state.Recorded[event.Request]) int { return event.Compare(a.Event, b.Event) })
	var current []event.Request
	for _, r := range recorded {
		if lapsed, err := d.lapsed(r.Body); err != nil {
			return nil, err
		} else if !lapsed {
			current = append(current, r.Body)
		}
	}
	// An edit of the config is a question before any verdict has met it. One
	// that does not parse is not, and commands that use it say why.
	if edit, err := d.policyEdit(); err == nil && edit != nil {
		current = append(current, *edit)
	}
	return distinct(current), nil
}

func (d *Desk) askedOn(line event.Key) (asked []state.Recorded[event.Request], err error) {
	last, err := d.w.Verdicts(ledger.Query{Key: line, Last: 1})
	if len(last) == 0 {
		return nil, err
	}
	for _, id := range last[0].Body.Requests {
		recorded, err := d.recorded(id)
		if err != nil {
			return nil, err
		}
		asked = append(asked, slices.DeleteFunc(recorded, func(r state.Recorded[event.Request]) bool { return event.LineKey(r.Body.Line) != line })...)
	}
	return asked, nil
}

// recorded returns the request with this id, once for each line of work that raised it.
func (d *Desk) recorded(id string) ([]state.Recorded[event.Request], error) {
	events, err := d.w.Ledger.Find(ledger.Query{Types: []string{event.TypeRequest}, Key: event.RequestKey(id)})
	return state.All[event.Request](events), err
}

func distinct(requests []event.Request) []event.Request {
	seen := map[string]bool{}
	return slices.DeleteFunc(requests, func(r event.Request) bool {
		again := seen[r.ID()]
		seen[r.ID()] = true
		return again
	})
}

// lapsed reports whether the policy or the task that r is about has moved on.
func (d *Desk) lapsed(r event.Request) (bool, error) {
	if r.Kind == event.AskPolicy {
		return d.policy.Propose([]byte(event.SubjectOf[event.Policy](r.Question).Text)).ID() != r.ID(), nil
	}
	if r.Task == "" {
		return false, nil
	}
	t, err := d.w.TaskNamed(r.Task)
	return t == nil || t.Closure != nil || r.Kind == event.AskContract && ForContract(t).ID() != r.ID(), err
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
	if name != "policy" {
		return d.findID(name)
	}
	edit, err := d.policyEdit()
	if err != nil {
		return event.Request{}, err
	} else if edit == nil {
		return event.Request{}, fail.Usagef("%s has no change to decide on", policy.Path)
	}
	return *edit, nil
}

func (d *Desk) findID(prefix string) (event.Request, error) {
	current, err := d.current()
	if err != nil {
		return event.Request{}, err
	}
	var ids []string
	for _, r := range current {
		ids = append(ids, r.ID())
	}
	id, err := d.w.Complete(event.RequestKey, "q-", prefix, "request", "surety inbox", slices.Clone(ids)...)
	if i := slices.Index(ids, id); i >= 0 {
		return current[i], err
	} else if err != nil {
		return event.Request{}, err
	}
	recorded, err := d.recorded(id)
	if err != nil {
		return event.Request{}, err
	}
	// A person may always change an answer that they gave.
	for _, r := range recorded {
		if ruling, err := d.Ruling(r.Body.Question); err != nil || ruling != nil {
			return r.Body, err
		}
	}
	return event.Request{}, fail.Refusef("%s has lapsed: what it asked about has changed since; `surety inbox` shows what is open now", id)
}
