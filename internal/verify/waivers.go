package verify

import (
	"context"
	"slices"

	"surety/internal/event"
	"surety/internal/report"
)

// failureBinding names a failure of the base. Approving its hold waives it.
func failureBinding(check, test string) event.Digest {
	return binding(event.FlagBaseFailure, check, test)
}

// flagFailures holds each failure that the base has too.
func (j *judge) flagFailures(context.Context) error {
	for _, r := range j.runs {
		for i, f := range r.failures {
			if !f.OnBase {
				continue
			}
			j.flag(event.Flag{Kind: event.FlagBaseFailure, Check: r.check.Name, Test: f.Test, Detail: "it fails on the base too\n" + firstLines(f.Detail, 6)}, r.check.Name, f.Test)
			waiver, err := j.desk.HoldRuling(failureBinding(r.check.Name, f.Test))
			if err != nil {
				return err
			}
			r.failures[i].Waived = waiver != nil && waiver.Approved
		}
	}
	return nil
}

// endWaivers ends the waiver of each test that now passes. A pass on some other
// commit, or of a test that may have been bent, is no repair.
func (j *judge) endWaivers(context.Context) error {
	failing, err := j.w.Ledger.Subjects(event.BindingKey(""), true)
	if len(failing) == 0 || j.opts.Rev != "" || j.opts.Base != "" || j.opts.CI != nil || j.incomparable {
		return err
	}
	for _, f := range j.report.Flags {
		if f.Kind.AboutTests() && f.Holds {
			if ruling, err := j.desk.HoldRuling(f.Binding); ruling == nil || !ruling.Approved {
				return err
			}
		}
	}
	for _, r := range j.runs {
		for _, test := range r.passing() {
			b := failureBinding(r.check.Name, test)
			if _, failed := slices.BinarySearch(failing, event.BindingKey(b)); !failed {
				continue
			}
			if waiver, err := j.desk.HoldRuling(b); err != nil {
				return err
			} else if waiver != nil {
				j.note(event.Flag{Kind: event.FlagWaiverEnded, Check: r.check.Name, Test: test, Binding: b, Detail: "it passes now, so its waiver has ended"})
			}
		}
	}
	return nil
}

// passing lists the tests that pass, with "" for the check as a whole.
func (r *run) passing() (tests []string) {
	for _, c := range r.first.List {
		if c.Status == report.Pass {
			tests = append(tests, c.ID())
		}
	}
	if r.status != event.Pass {
		return tests
	}
	// A suite that was broken has no case of its own once it builds.
	for _, c := range r.baseCases() {
		if c.Broken {
			tests = append(tests, c.ID())
		}
	}
	return append(tests, "")
}

func (r *run) baseCases() []report.Case {
	if r.base == nil {
		return nil
	}
	return r.base.List
}
