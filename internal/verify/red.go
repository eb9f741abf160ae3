package verify

import (
	"context"
	"slices"

	"surety/internal/check"
	"surety/internal/event"
	"surety/internal/git"
	"surety/internal/ledger"
	"surety/internal/report"
	"surety/internal/testcode"
)

// proveRed shows that tests which pass now fail on the base's code. One failing
// case of a test will do, since its other parameters may always have held.
func (j *judge) proveRed(ctx context.Context, r event.Requirement, w wanted, passing []sighting) (finding, error) {
	f, err := j.redOn(ctx, j.base, w, passing)
	if err != nil {
		return f, err
	}
	switch {
	case f.kind != contradicted:
	case j.task.Base != "" && j.task.Base != j.base.ID:
		// The work may have reached the trunk, and so the base, before the claim.
		var start git.Commit
		if start, err = j.w.Repo.Commit(ctx, j.task.Base); start.ID != "" {
			f, err = j.redOn(ctx, start, w, passing)
		}
	default:
		var late bool
		if late, err = j.baseHoldsTheWork(passing[0]); late {
			f = found(referred, "%s was in the base before the task was first claimed, so it cannot be seen to fail; `surety task start` fixes a task's base", w.name)
		}
	}
	if err != nil || f.kind != referred || !j.claim.claims(r.ID) {
		return f, err
	}
	return j.referRed(r, passing[0], f)
}

// referRed holds a red proof that running could not settle, until a person has read the test.
func (j *judge) referRed(r event.Requirement, test sighting, f finding) (finding, error) {
	edit := test.run.editOf(test.Case)
	parts := []string{j.task.ID, r.ID, test.ID(), edit.content}
	j.flag(event.Flag{
		Kind: event.FlagRedUnproven, Check: test.run.check.Name, Test: test.ID(), Path: edit.path,
		Detail: r.ID + " needs a look: " + f.why + "\n" + firstLines(edit.new, 12),
	}, parts...)
	ruling, err := j.desk.HoldRuling(binding(event.FlagRedUnproven, parts...))
	if ruling != nil && ruling.Approved {
		return found(proven, "%s", ruling), err
	}
	return f, err
}

// baseHoldsTheWork reports whether the test came with a base that was accepted
// only after the task was filed.
func (j *judge) baseHoldsTheWork(test sighting) (bool, error) {
	verdicts, err := j.w.Verdicts(ledger.Query{Key: event.TreeKey(j.base.Tree)})
	return len(verdicts) > 0 && event.Compare(j.task.Versions[0].Event, verdicts[0].Event) < 0 &&
		len(test.run.files) == 0 && slices.ContainsFunc(verdicts[0].Body.Changed, func(name string) bool {
		return test.run.check.Tests.MatchIn(test.run.check.Dir, name)
	}), err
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
	if results, err = j.runner.Run(ctx, check.Job{Tree: tree, Checks: checksOf([]*run{r}), Purpose: event.OnNewTests, Fresh: true}); err != nil {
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
