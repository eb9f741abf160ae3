package verify

import (
	"context"
	"slices"
	"time"

	"surety/internal/check"
	"surety/internal/event"
	"surety/internal/report"
)

const (
	// repeats lets a test that fails half the time through once in 256 claims.
	repeats = 7
	// repeatTime ends the repeats of a slow check early, but not before minRepeats.
	repeatTime = time.Minute
	minRepeats = 2
)

// repeatNewProofs runs again the new tests that a claim rests on, and marks as
// flaky those that do not pass every time.
func (j *judge) repeatNewProofs(ctx context.Context) error {
	fresh := map[*run][]report.Case{}
	if _, err := j.anyClaimedTest(ctx, func(seen []sighting) bool {
		for _, s := range seen {
			if s.Status == report.Pass && s.run.isNew(s.Case) {
				fresh[s.run] = append(fresh[s.run], s.Case)
			}
		}
		return false
	}); err != nil {
		return err
	}
	for _, r := range j.runs {
		if j.claim.names(r.check.Name, j.task) && r.check.ListsTests() && len(r.files) > 0 {
			fresh[r] = slices.DeleteFunc(slices.Clone(r.first.List), func(c report.Case) bool {
				return c.Status != report.Pass || !slices.Contains(fresh[r], c) && r.passedOnBase(c)
			})
		}
		// A claim that has already fallen needs no more doubt.
		if tests := fresh[r]; len(tests) > 0 && !slices.ContainsFunc(r.failures, func(f Failure) bool { return !f.OnBase }) {
			if err := j.repeat(ctx, r, tests); err != nil {
				return err
			}
		}
	}
	return nil
}

// isNew reports whether a test is one that the change wrote or rewrote.
func (r *run) isNew(test report.Case) bool {
	return (r.base != nil || len(r.files) > 0) && (!r.passedOnBase(test) || r.editOf(test).own)
}

func (r *run) passedOnBase(test report.Case) bool {
	return slices.ContainsFunc(r.baseCases(), func(c report.Case) bool {
		return c.Name == test.Name && c.Suite == test.Suite && c.Status == report.Pass
	})
}

func (j *judge) repeat(ctx context.Context, r *run, tests []report.Case) error {
	// Failures on these very files count, so that claiming until it is lucky does not pay.
	whole, err := j.runner.History(ctx, j.tree, r.check)
	if err != nil {
		return err
	}
	job := check.Job{Tree: j.tree, Checks: checksOf([]*run{r}), Purpose: event.OnRepeat, Only: tests}
	alone, err := j.runner.History(ctx, j.tree, r.check, tests...)
	if err != nil {
		return err
	}
	for start := time.Now(); ; {
		runs := alone
		// A test that has never passed by itself may only need its neighbours.
		if len(alone) > 0 && !slices.ContainsFunc(alone, func(o check.Result) bool { return len(unsteady(tests, o)) == 0 }) {
			runs, job.Only = whole, nil
		}
		if flaky := unsteady(tests, slices.Concat(whole, runs)...); len(flaky) > 0 {
			if r.flaky = append(r.flaky, flaky...); r.status == event.Pass {
				r.status, r.why = event.Flaky, "a new test does not pass every time"
			}
			return nil
		}
		if len(runs) >= repeats || len(runs) >= minRepeats && time.Since(start) > repeatTime {
			return nil
		}
		results, err := j.runner.Run(ctx, job)
		if err != nil {
			return err
		}
		if job.Only == nil {
			whole = append(whole, results...)
		} else {
			alone = append(alone, results...)
		}
	}
}

// unsteady returns those of tests that did not pass in every run.
func unsteady(tests []report.Case, runs ...check.Result) []report.Case {
	return slices.DeleteFunc(slices.Clone(tests), func(test report.Case) bool {
		return !slices.ContainsFunc(runs, func(r check.Result) bool {
			return !slices.ContainsFunc(r.List, func(c report.Case) bool { return c.ID() == test.ID() && c.Status == report.Pass })
		})
	})
}
