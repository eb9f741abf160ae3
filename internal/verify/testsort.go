package verify

import (
	"path"
	"slices"
	"strings"

	"surety/internal/check"
	"surety/internal/event"
	"surety/internal/report"
	"surety/internal/testcode"
)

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
	old, sameFamily := c.old.Statuses(), c.hasAsMany(c.old, family)
	// A test that moved to another suite, or a row that got another number, is not worth a note.
	moved, renumbered := c.hasAsMany(c.first, func(test report.Case) string { return test.Name }), c.hasAsMany(c.first, family)
	for _, test := range c.base.List {
		if test.Broken || test.Status == report.Skip || !c.check.ListsTests() {
			continue
		}
		s.total++
		switch own, old := c.own[test.ID()], old[test.ID()]; {
		case own == report.Fail || old == report.Fail:
		case own == report.Skip:
			s.skipped = append(s.skipped, test)
		case old == report.Pass && own == "" && !moved(test) && (!strings.HasSuffix(family(test), "[") || !renumbered(test)):
			s.removed = append(s.removed, test)
		case old == report.Pass || own == report.Pass && len(c.files) == 0:
		case old == "" && len(testGlobs(c.check)) > 0 && sameFamily(test):
			// The code makes up its name, such as from a port or a list that it owns.
		case old == "" && cut(test) && len(c.files) == 0:
			// Its suite is broken on the base too, which is held by itself.
		case old == "" && cut(test) && (own != "" || !c.isHidden(test)):
			s.unbuilt = append(s.unbuilt, test)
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
		switch {
		case len(c.files) == 0 || c.own[f.ID()] == report.Fail || c.isOldFlake(f):
		case format == report.SARIF && onBase[f.ID()] == report.Fail:
		case f.Unbuilt() && onBase[f.ID()] == report.Fail:
			// The base names none of its tests, since they did not build there either.
			s.unbuilt, s.total = append(s.unbuilt, f), s.total+1
		case f.Unbuilt():
		case c.isOutdated(f):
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
		everything = c.isOutdated(whole)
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

// isOldFlake reports whether a test is flaky as the base wrote it. One that the
// change has touched may have been made so, to get past a bug.
func (c comparison) isOldFlake(test report.Case) bool {
	return slices.ContainsFunc(c.flaky, func(o report.Case) bool { return o.ID() == test.ID() }) && c.editOf(test).untouched
}

// isOutdated reports whether a failure is a dynamic language's failure to build.
func (c comparison) isOutdated(test report.Case) bool {
	if !testcode.Unresolved(test.Detail) {
		return false
	}
	_, now := c.sourceOf(test, func(f testFile) []testcode.Test { return f.newTests() })
	globs := testGlobs(c.check)
	return testcode.Failure{Detail: test.Detail, Now: now, Files: c.files.texts(), IsTest: func(name string) bool {
		return globs.MatchIn(c.check.Dir, name) || globs.MatchIn(c.check.Dir, path.Join(c.check.Dir, name))
	}}.Outdated()
}

// hasAsMany tells the tests of whose kind another run has as many as the base.
func (c comparison) hasAsMany(other check.Result, kind func(report.Case) string) func(report.Case) bool {
	surplus := map[string]int{}
	for weight, list := range map[int][]report.Case{1: other.List, -1: c.base.List} {
		for _, test := range list {
			if test.Status != report.Skip {
				surplus[kind(test)] += weight
			}
		}
	}
	return func(test report.Case) bool { return surplus[kind(test)] >= 0 }
}

// isHidden reports whether the change still declares a test and does not run it.
// Reading would find nothing lost, so a rename elsewhere would cover for a filter.
func (c comparison) isHidden(test report.Case) bool {
	file, source := c.sourceOf(test, func(f testFile) []testcode.Test { return f.newTests() })
	return source != "" && slices.ContainsFunc(c.sources.at(file)[0].newTests(), func(t testcode.Test) bool {
		return t.Is(test.Name) && !slices.ContainsFunc(c.first.List, func(o report.Case) bool { return t.Is(o.Name) })
	})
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
