package verify

import (
	"context"
	"slices"

	"surety/internal/check"
	"surety/internal/event"
	"surety/internal/git"
	"surety/internal/report"
	"surety/internal/testcode"
)

// proveRed shows that tests which pass now fail on the base's code. One failing
// case of a test will do, since its other parameters may always have held.
func (j *judge) proveRed(ctx context.Context, r event.Requirement, w wanted, passing []sighting) (finding, error) {
	f, err := j.redOn(ctx, j.base, w, passing)
	if err == nil && f.kind == contradicted {
		// The work may have been accepted, and so reached the base, before the claim.
		var start git.Commit
		if start, err = j.startOfWork(ctx); err == nil && start.ID != j.base.ID {
			f, err = j.redOn(ctx, start, w, passing)
		}
	}
	if err != nil || f.kind != referred {
		return f, err
	}
	test := passing[0]
	edit := test.run.editOf(test.Case)
	return j.refer(r, event.Flag{Kind: event.FlagRedUnproven, Check: test.run.check.Name, Test: test.ID(), Path: edit.path, Detail: firstLines(edit.new, 12)}, f, edit.content)
}

func (j *judge) redOn(ctx context.Context, base git.Commit, w wanted, passing []sighting) (finding, error) {
	r := passing[0].run
	tree, err := j.withNewTests(ctx, base, r, passing[0].Case)
	if err != nil {
		return finding{}, err
	}
	results, err := j.resultsOn(ctx, tree, event.OnNewTests, []*run{r})
	if err != nil {
		return finding{}, err
	}
	f := redIn(results[0], w)
	if f.kind != contradicted {
		return f, nil
	}
	if results, err = j.runner.Run(ctx, check.Job{Tree: tree, Checks: checksOf([]*run{r}), Purpose: event.OnNewTests, Fresh: true, Again: true}); err != nil {
		return finding{}, err
	} else if redIn(results[0], w).kind != contradicted {
		return found(undecided, "%s is flaky on the base", w.name), nil
	}
	return f, nil
}

func redIn(result check.Result, w wanted) finding {
	passes := false
	for _, c := range result.List {
		switch {
		case c.Broken || !w.matches(c):
		case c.Status == report.Fail && !testcode.Unresolved(c.Detail):
			return found(proven, "it fails on the base")
		case c.Status == report.Fail:
			return found(referred, "on the base %s fails only because a name is missing, as a test that asserts nothing would", w.name)
		case c.Status == report.Pass:
			passes = true
		}
	}
	switch {
	case passes:
		return found(contradicted, "%s passes on the base too, so it does not show the change", w.name)
	case result.Status == event.Error:
		return found(undecided, "on the base the check gave no result: %s", result.Why)
	}
	return found(referred, "%s does not build or run on the base, which a test that asserts nothing would not either", w.name)
}

// withNewTests returns the base's code with the tests as they are now.
func (j *judge) withNewTests(ctx context.Context, base git.Commit, r *run, test report.Case) (string, error) {
	back, err := j.w.Repo.Diff(ctx, j.tree, base.Tree)
	if err != nil {
		return "", err
	}
	// Seen from the new tree, its tests are the old ones to put back.
	c := *r.check
	if len(c.Tests) == 0 {
		files, err := j.read(ctx, slices.DeleteFunc(slices.Clone(back), func(c git.Change) bool { return !testcode.IsSource(c.Path()) }))
		if err != nil {
			return "", err
		}
		for _, f := range files {
			if !testcode.Shared(f.Path) && declared(testcode.Tests(f.Path, f.Old), test) != "" {
				c.Tests = append(c.Tests, f.Path)
			}
		}
	}
	files, err := j.testFilesOf(ctx, &c, back)
	if err != nil {
		return "", err
	}
	return j.withOldTests(ctx, base.Tree, files)
}
