package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	return fmt.Sprint(f, "; ", ruling)
}

// storeEvidence moves the lines after the first of each flag into a blob. They
// quote code and output, which must not leave this machine with the ledger.
func (j *judge) storeEvidence(context.Context) (err error) {
	for i := range j.report.Flags {
		f := &j.report.Flags[i]
		var lines string
		if f.Detail, lines, _ = strings.Cut(f.Detail, "\n"); strings.TrimSpace(lines) != "" && i < maxFlags && err == nil {
			f.Evidence, err = j.w.Ledger.PutBlob([]byte(strings.TrimSpace(lines)))
		}
	}
	return err
}

// applyRulings clears the flagged entries that a person has accepted, and
// puts all the others in one request.
func (j *judge) applyRulings(context.Context) error {
	var open []event.Flag
	for i, f := range j.report.Flags {
		if !f.Holds || f.Binding == "" {
			continue
		}
		switch ruling, err := j.desk.HoldRuling(f.Binding); {
		case err != nil:
			return err
		case ruling == nil:
			open = append(open, f)
			j.facts.hold(f.String())
		case ruling.Approved:
			j.report.Flags[i].Holds, j.report.Flags[i].Cleared = false, ruling.String()
		default:
			j.report.Flags[i].Declined = ruling.String()
			j.facts.fail(declined(f, ruling))
		}
	}
	// Attesting answers these too, so whoever attests has to see them.
	for i, r := range j.requests {
		if r.Kind == event.AskAttestation {
			j.requests[i].Flags = slices.Concat(r.Flags, slices.DeleteFunc(slices.Clone(open), func(f event.Flag) bool { return !f.Kind.AboutTests() }))
		}
	}
	if len(open) > 0 {
		r := request.ForHold(open)
		r.Task, r.Line = j.report.Task, j.report.Line
		j.requests = append(j.requests, r)
	}
	return nil
}
