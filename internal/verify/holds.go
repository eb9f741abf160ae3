package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"surety/internal/event"
	"surety/internal/request"
)

// ask holds the verdict on a request of its own. If a person has already
// declined it, the work has failed instead.
func (j *judge) ask(r event.Request, ruling *request.Ruling, f event.Flag) {
	f.Holds = true
	j.note(f)
	if ruling != nil && !ruling.Approved {
		j.facts.fail(declined(f, ruling))
		return
	}
	j.facts.hold(f.Detail)
	if i := slices.IndexFunc(j.requests, func(o event.Request) bool { return o.ID() == r.ID() }); i >= 0 {
		j.requests[i].Flags = append(j.requests[i].Flags, f)
		return
	}
	r.Line, r.Flags = j.report.Line, []event.Flag{f}
	j.requests = append(j.requests, r)
}

func declined(f event.Flag, ruling *request.Ruling) string {
	return fmt.Sprintf("%s; %s declined: %q", Describe(f), ruling.Signer.Name, ruling.Words)
}

// Describe puts a flag in one line.
func Describe(f event.Flag) string {
	if about := cmp.Or(f.Test, f.Path, f.Check); about != "" {
		return about + ": " + f.Detail
	}
	return f.Detail
}

// applyRulings clears the flagged entries that a person has accepted, and
// puts all the others in one request.
func (j *judge) applyRulings(context.Context) error {
	rulings, err := j.desk.HoldRulings()
	var open []event.Flag
	for i, f := range j.report.Flags {
		switch ruling := rulings[f.Binding]; {
		case !f.Holds || f.Binding == "":
		case ruling == nil:
			open = append(open, f)
			j.facts.hold(Describe(f))
		case ruling.Approved:
			j.report.Flags[i].Holds, j.report.Flags[i].Cleared = false, fmt.Sprintf("%s accepted it: %q", ruling.Signer.Name, ruling.Words)
		default:
			j.facts.fail(declined(f, ruling))
		}
	}
	if len(open) > 0 {
		r := request.ForHold(open)
		r.Task, r.Line = j.report.Task, j.report.Line
		j.requests = append(j.requests, r)
	}
	return err
}
