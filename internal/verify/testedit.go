package verify

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"surety/internal/event"
	"surety/internal/report"
	"surety/internal/testcode"
)

// An edit is the part of a change that explains what became of one test.
type edit struct {
	path     string
	old, new string
	// own is true if the test's own source changed.
	own bool
	// content is what an answer binds to. It leaves out the other tests and the
	// layout, so that the answer outlives edits that have nothing to do with it.
	content string
}

// editOf looks first at the test's own source, then at the fixtures and helpers
// near it, then at all the others.
func (r *run) editOf(test report.Case) (e edit) {
	for _, f := range r.files.where(func(f testFile) bool { return declared(f.oldTests, test) != "" }).near(test) {
		e.path, e.old = f.path(), declared(f.oldTests, test)
	}
	for _, f := range r.files.where(func(f testFile) bool { return declared(f.newTests, test) != "" }).near(test) {
		e.path, e.new = f.path(), declared(f.newTests, test)
	}
	own := e.path
	old, now := testcode.Canonical(own, e.old), testcode.Canonical(own, e.new)
	support := r.files.where(func(f testFile) bool { return f.oldRest != f.newRest })
	nearby := support.where(func(f testFile) bool { return f.path() == own || namesSuite(test.Suite, f.path()) })
	switch e.own = old != now; {
	case e.own:
		support = nearby.where(func(f testFile) bool { return !testcode.IsSource(f.path()) })
	case len(support) == 0:
		// Another test can do it too, by what it leaves behind.
		support = r.files.near(test)
	case len(nearby) > 0:
		// A helper or a setting for all tests is near to none.
		support = append(nearby, support.where(func(f testFile) bool {
			return !namesSuite(test.Suite, f.path()) && f.path() != own && len(f.newTests) == 0 && (f.shared || testcode.IsSource(f.path()))
		})...)
	}
	parts := []string{old, now}
	for i, f := range support {
		parts = append(parts, f.path(), f.oldRest, f.newRest)
		if i == 0 && !e.own {
			e.path, e.old, e.new = f.path(), string(f.File.Old), string(f.File.New)
		}
	}
	e.content = string(event.SumOf(parts...))
	return e
}

// near returns those of files that the test's suite names, or all if it names none.
func (files testFiles) near(test report.Case) testFiles {
	if named := files.where(func(f testFile) bool { return namesSuite(test.Suite, f.path()) }); len(named) > 0 {
		return named
	}
	return files
}

// bearingOn returns the changed files on which the tests may depend.
func (r *run) bearingOn(tests []report.Case) testFiles {
	return r.files.where(func(f testFile) bool {
		// Go keeps a package's fixtures in its folder; elsewhere they may be anywhere.
		loose := len(f.oldTests) == 0 && r.check.Report != string(report.GoJSON)
		return loose || slices.ContainsFunc(tests, func(test report.Case) bool {
			return test.Suite == "" || namesSuite(test.Suite, f.path()) || declared(f.oldTests, test) != "" || test.Broken && r.check.Report != string(report.GoJSON)
		})
	})
}

// newSource is the named test as it is now, or else all of the file but its tests.
func (f testFile) newSource(name string) string {
	for _, t := range f.newTests {
		if t.Name == name {
			return testcode.Canonical(f.path(), t.Source)
		}
	}
	return f.newRest
}

// lines shows the first lines that went and came, each after a line break.
func (e edit) lines() string {
	if !utf8.ValidString(e.old + e.new) {
		return "\n" + e.path + " changed"
	}
	gone, added := without(e.old, e.new, "was: "), without(e.new, e.old, "now: ")
	if gone+added == "" {
		return ""
	}
	return "\nin " + e.path + ":" + gone + cmp.Or(added, "\nnow: (gone)")
}

// without returns the first lines of text that other lacks.
func without(text, other, label string) string {
	counts := map[string]int{}
	for line := range strings.Lines(other) {
		counts[strings.TrimSpace(line)]++
	}
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if counts[line]--; counts[line] < 0 && line != "" && len(lines) < 5 {
			lines = append(lines, label+strings.ToValidUTF8(line[:min(len(line), 200)], ""))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "\n" + firstLines(strings.Join(lines, "\n"), 4)
}

func firstLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) > n {
		lines = append(lines[:n], "…")
	}
	return strings.Join(lines, "\n")
}
