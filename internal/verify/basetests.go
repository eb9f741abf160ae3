package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"surety/internal/check"
	"surety/internal/event"
	"surety/internal/report"
	"surety/internal/testcode"
)

// compareTests applies the base-tests rule. A passing check proves only that
// the change agrees with its own tests, so the base's are asked too: each that
// ran there must still report, and pass on the new code as the base wrote it.
func (j *judge) compareTests(ctx context.Context) (err error) {
	if len(j.work()) == 0 || j.base.ID == "" {
		return nil
	}
	var due []*run
	for _, r := range j.runs {
		if r.files, err = j.testFilesOf(ctx, r.check, j.changes); err != nil {
			return err
		}
		// A check that the change has broken is no pass to doubt.
		judged := r.status != event.Error && r.status != event.Deferred && !slices.ContainsFunc(r.failures, func(f Failure) bool { return !f.OnBase })
		if judged && (r.check.ListsTests() || len(r.files) > 0) {
			due = append(due, r)
		} else if judged {
			r.compared = "nothing: it has no report that names its tests"
		}
	}
	j.flagTestCode()
	if err := j.runOnBase(ctx, due); err != nil {
		return err
	}
	for _, r := range due {
		if err := j.compareRun(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

func (j *judge) compareRun(ctx context.Context, r *run) error {
	c := comparison{run: r, own: r.statuses(), old: r.first}
	if len(r.files) > 0 {
		var err error
		if c.old, err = j.runOldTests(ctx, &c); err != nil {
			return err
		}
	}
	format, _ := r.check.Format()
	partly := true
	switch {
	case r.base.Status == event.Deferred || c.old.Status == event.Deferred:
		j.incomparable, partly, r.compared = true, false, "nothing: there was no time"
	case r.base.Status == event.Error && (len(r.files) == 0 || c.old.Status == event.Error):
		r.compared = "nothing: the check gives no result on the base: " + r.base.Why
	case c.old.Status == event.Error:
		partly, r.compared = false, "nothing: "+c.old.Why
		j.flagChanged(r, []report.Case{{Detail: c.old.Why + "\n" + c.old.Excerpt}}, "the base's tests give no result on the new code")
	case format == report.SARIF || r.check.Channel == "quality":
		partly, r.compared = false, "its result under the base's configuration"
		j.flagComparison(c.sort())
	case format == "":
		r.compared = "the exit status of the base's tests on the new code; without a `report`, a removed or skipped test cannot be seen"
		j.flagComparison(c.sort())
	default:
		s := c.sort()
		j.flagComparison(s)
		r.compared = fmt.Sprintf("%d of the base's %s", s.total-len(s.unbuilt), count(s.total, "test"))
		inline := r.files.where(func(f testFile) bool { return f.shared && strings.HasSuffix(f.path(), ".rs") })
		if partly = len(inline) > 0; partly {
			r.compared += fmt.Sprintf(", with those inside %s put back as the base has them; doc tests by name alone", count(len(inline), "source file"))
		}
	}
	if partly {
		j.note(event.Flag{Kind: event.FlagPartlyCompared, Check: r.check.Name, Detail: "compared with the base: " + r.compared})
	}
	return nil
}

// statuses has each test's best result in the run and its repeat.
func (r *run) statuses() map[string]report.Status {
	statuses := r.first.Statuses()
	if r.second != nil {
		for id, status := range r.second.Statuses() {
			if statuses[id] != report.Pass {
				statuses[id] = status
			}
		}
	}
	return statuses
}

// runOldTests runs the base's tests on the new code, twice if once would hold
// the change, and returns each test's better result.
func (j *judge) runOldTests(ctx context.Context, c *comparison) (check.Result, error) {
	tree, err := j.withOldTests(ctx, j.tree, c.files)
	if err != nil {
		return check.Result{}, err
	}
	results, err := j.resultsOn(ctx, tree, event.OnBaseTests, []*run{c.run})
	if err != nil {
		return check.Result{}, err
	} else if results[0].Status != event.Fail {
		return results[0], nil
	}
	c.old = results[0]
	history, err := j.runner.History(ctx, tree, c.check)
	if err == nil && len(history) < 2 && len(c.sort().changed) > 0 && j.fits(0) {
		results, err = j.runner.Run(ctx, check.Job{Tree: tree, Checks: checksOf([]*run{c.run}), Purpose: event.OnBaseTests})
		history = append(history, results...)
	}
	best := c.old
	best.List = slices.Clone(best.List)
	for _, other := range history {
		if other.Status == event.Pass {
			return other, err
		}
		statuses := other.Statuses()
		for i, test := range best.List {
			if statuses[test.ID()] == report.Pass {
				best.List[i].Status = report.Pass
			}
		}
	}
	return best, err
}

// A comparison sets three runs side by side: the base's, the change's own, and
// old, the base's tests on the new code. With no test touched, old is the change's own.
type comparison struct {
	*run
	own map[string]report.Status
	old check.Result
}

// sorted are the tests that the base ran, by what has become of them.
type sorted struct {
	*run
	total   int
	changed []report.Case // fail on the new code as the base wrote them
	missing []report.Case // no longer report, even as the base wrote them
	skipped []report.Case // are now skipped
	removed []report.Case // are gone, though they would still pass
	unbuilt []report.Case // no longer build as the base wrote them, so only reading can tell
}

func (c comparison) sort() sorted {
	s := sorted{run: c.run}
	cut := c.sortFailures(&s)
	old, renamed := c.old.Statuses(), c.renamed()
	for _, test := range c.base.List {
		if test.Broken || test.Status == report.Skip || !c.check.ListsTests() {
			continue
		}
		s.total++
		switch own, old := c.own[test.ID()], old[test.ID()]; {
		case own == report.Fail || old == report.Fail:
		case own == report.Skip:
			s.skipped = append(s.skipped, test)
		case old == report.Pass && own == "":
			s.removed = append(s.removed, test)
		case old == report.Pass || own == report.Pass && len(c.files) == 0 || old == "" && renamed(test):
		case old == "" && cut(test) && len(c.files) > 0:
			s.unbuilt = append(s.unbuilt, test)
		case old == "" && cut(test): // Its suite is broken on the base too, which is held by itself.
		default:
			s.missing = append(s.missing, test)
		}
	}
	return s
}

// sortFailures files what fails in the old run and not in the change's own. It
// returns a function that tells the tests which such a failure kept from running.
func (c comparison) sortFailures(s *sorted) (cut func(report.Case) bool) {
	failing, everything := map[string]bool{}, false
	onBase := c.base.Statuses()
	format, _ := c.check.Format()
	for _, f := range c.old.Failures() {
		failing[f.Suite] = true
		// Some runners name a file that does not load otherwise than its tests, and some stop at it.
		everything = everything || f.Broken && format != report.GoJSON || format == report.Libtest
		flaky := slices.ContainsFunc(c.flaky, func(o report.Case) bool { return o.ID() == f.ID() })
		switch {
		case len(c.files) == 0 || c.own[f.ID()] == report.Fail || flaky:
		case format == report.SARIF && onBase[f.ID()] == report.Fail:
		case f.Unbuilt() && onBase[f.ID()] == report.Fail:
			// The base names none of its tests, since they did not build there either.
			s.unbuilt, s.total = append(s.unbuilt, f), s.total+1
		case f.Unbuilt():
		case testcode.Unresolved(f.Detail):
			if !f.Broken {
				s.unbuilt = append(s.unbuilt, f)
			}
		default:
			s.changed = append(s.changed, f)
		}
	}
	if c.old.Status != event.Fail || len(c.old.List) > 0 && len(failing) == 0 {
		return func(test report.Case) bool { return failing[test.Suite] }
	}
	// With no failing case to go by, the output has to say whether anything was built.
	if whole := (report.Case{Detail: c.old.Excerpt}); len(failing) == 0 && len(c.files) > 0 {
		everything = testcode.Unresolved(whole.Detail)
		switch {
		case c.check.ListsTests() || c.status == event.Fail:
		case everything:
			s.unbuilt = append(s.unbuilt, whole)
		default:
			s.changed = append(s.changed, whole)
		}
	}
	return func(test report.Case) bool { return everything || failing[test.Suite] }
}

// renamed tells the cases whose names the code makes up, such as from a port or
// a list that it owns: the same test files gave as many of that family as before.
func (c comparison) renamed() func(report.Case) bool {
	surplus := map[string]int{}
	for _, test := range c.old.List {
		if test.Status != report.Skip {
			surplus[family(test)]++
		}
	}
	for _, test := range c.base.List {
		if test.Status != report.Skip {
			surplus[family(test)]--
		}
	}
	return func(test report.Case) bool { return len(c.check.Tests) > 0 && surplus[family(test)] >= 0 }
}

// family is a case's test without its parameters, or its title without numbers.
func family(c report.Case) string {
	if i := strings.IndexAny(c.Name, "/[ "); i > 0 && c.Name[i] != ' ' {
		return c.Suite + " " + c.Name[:i+1]
	} else if i < 0 {
		return c.ID()
	}
	return c.Suite + " " + strings.Join(strings.FieldsFunc(c.Name, func(r rune) bool { return r >= '0' && r <= '9' }), "#")
}
