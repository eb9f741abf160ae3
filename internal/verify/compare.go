package verify

import (
	"cmp"
	"context"
	"slices"

	"surety/internal/check"
	"surety/internal/event"
	"surety/internal/policy"
	"surety/internal/report"
)

// alsoIn reports whether another run has the same failure.
func (f Failure) alsoIn(other check.Result) bool {
	if f.Test == "" {
		return other.Status == event.Fail && len(other.Failures()) == 0
	}
	return slices.ContainsFunc(other.List, func(c report.Case) bool { return c.Status == report.Fail && c.ID() == f.Test })
}

// knownResults returns what is on record for c on the trees that this one is compared with.
func (j *judge) knownResults(ctx context.Context, c *policy.Check) ([]check.Result, error) {
	if j.opts.Full {
		return nil, nil
	}
	base, err := j.baseTree(ctx)
	if err != nil {
		return nil, err
	}
	trees := []string{base}
	if j.opts.Turn != nil {
		trees = append(trees, j.opts.Turn.Before...)
	}
	var known []check.Result
	for _, tree := range trees {
		history, err := j.runner.History(ctx, tree, c)
		if err != nil {
			return nil, err
		}
		// One failure on these very inputs may have been a flake.
		if best, ok := history.Best(); ok && (tree != j.tree || len(history) > 1) {
			known = append(known, best)
		}
	}
	return known, nil
}

// resultsOn returns how the checks of runs come out on another tree, running
// only those that are not on record.
func (j *judge) resultsOn(ctx context.Context, tree string, purpose event.Purpose, runs []*run) ([]check.Result, error) {
	results := make([]check.Result, len(runs))
	var missing []int
	job := check.Job{Tree: tree, Purpose: purpose}
	for i, r := range runs {
		history, err := j.runner.History(ctx, tree, r.check)
		if err != nil {
			return nil, err
		}
		if j.opts.Full {
			history = slices.DeleteFunc(history, func(old check.Result) bool { return !j.runner.Made(old.ID) })
		}
		var ok bool
		if results[i], ok = history.Best(); ok {
			continue
		}
		if results[i].Status = event.Deferred; j.fits(0) {
			missing, job.Checks = append(missing, i), append(job.Checks, r.check)
		}
	}
	ran, err := j.runner.Run(ctx, job)
	for n, result := range ran {
		results[missing[n]] = result
	}
	return results, err
}

// runOnBase gives each of runs its result on the base.
func (j *judge) runOnBase(ctx context.Context, runs []*run) error {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.base != nil })
	if len(runs) == 0 {
		return nil
	}
	tree, err := j.baseTree(ctx)
	if err != nil {
		return err
	}
	results, err := j.resultsOn(ctx, tree, event.OnBase, runs)
	for i := range results {
		runs[i].base = &results[i]
	}
	return err
}

// compareFailures finds out which failures the change brought.
func (j *judge) compareFailures(ctx context.Context) error {
	failing := j.runsWhere(func(r *run) bool { return r.status == event.Fail })
	if j.opts.Turn != nil {
		if err := cmp.Or(j.traceToTurn(ctx, failing), j.traceStalls(ctx)); err != nil {
			return err
		}
	}
	// Whether a check cannot run on the base either tells if it protects anything.
	// A time-out is not worth sitting through twice for that.
	unable := j.runsWhere(func(r *run) bool { return r.first.Status == event.Error && !r.first.TimedOut() })
	if err := j.runOnBase(ctx, append(unable, failing...)); err != nil {
		return err
	}
	for _, r := range failing {
		if check.RanNothing(r.first.Receipt) && check.RanNothing(r.base.Receipt) {
			r.status, r.why, r.failures = event.Error, r.why+", on the base as well", nil
		}
		for i := range r.failures {
			f := &r.failures[i]
			// A turn that mends the build only brings the base's failures to light.
			if f.OnBase = f.alsoIn(*r.base); f.OnBase && !f.passedBefore {
				f.Origin = Earlier
			}
		}
	}
	return nil
}

// traceToTurn sets the origin of each failure.
func (j *judge) traceToTurn(ctx context.Context, failing []*run) error {
	for _, r := range failing {
		for i := range r.failures {
			r.failures[i].Origin = ThisTurn
		}
	}
	for _, tree := range j.opts.Turn.Before {
		failing = slices.DeleteFunc(slices.Clone(failing), func(r *run) bool {
			return !slices.ContainsFunc(r.failures, func(f Failure) bool { return f.Origin != Earlier })
		})
		results, err := j.resultsOn(ctx, tree, event.OnTurnStart, failing)
		if err != nil {
			return err
		}
		for n, r := range failing {
			statuses := results[n].Statuses()
			for i := range r.failures {
				r.failures[i].trace(results[n], statuses)
			}
		}
	}
	return nil
}

func (f *Failure) trace(before check.Result, statuses map[string]report.Status) {
	switch {
	case f.alsoIn(before):
		f.Origin = Earlier
	case before.Status == event.Deferred && f.Origin == ThisTurn:
		f.Origin = Unknown
	case before.Status == event.Pass || statuses[f.Test] == report.Pass:
		f.passedBefore = true
	}
}

// traceStalls finds the checks that hang or cannot start now, and passed on all
// that the turn began with. The verdict blames nobody, but the agent should know.
func (j *judge) traceStalls(ctx context.Context) error {
	stalled := j.runsWhere(func(r *run) bool { return r.first.TimedOut() || r.first.CouldNotStart() })
	for _, tree := range j.opts.Turn.Before {
		results, err := j.resultsOn(ctx, tree, event.OnTurnStart, stalled)
		if err != nil {
			return err
		}
		var passed []*run
		for n, r := range stalled {
			if results[n].Status == event.Pass {
				passed = append(passed, r)
			}
		}
		stalled = passed
	}
	for _, r := range stalled {
		r.stalled = ThisTurn
	}
	return nil
}
