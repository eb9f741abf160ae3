package verify

import (
	"maps"
	"path"
	"slices"
	"strings"

	"surety/internal/event"
	"surety/internal/report"
	"surety/internal/testcode"
)

// An edit is the part of a change that explains what became of one test.
type edit struct {
	// causes come with the likeliest first, and path is that one's.
	causes []cause
	path   string
	// new is the test's source now, and own is true if that changed.
	new string
	own bool
	// untouched is true if the test was found, and neither it nor its support changed.
	untouched bool
	// content is what an answer binds to. It leaves out layout, imports, other
	// tests and what only they use, so that the answer outlives edits to those.
	content string
}

// editOf gathers what changed of a test's own source, of the fixtures that it
// names, of the helpers that it reaches, and of the runner's configuration.
func (r *run) editOf(test report.Case) (e edit) {
	oldPath, old := r.sourceOf(test, func(f testFile) []testcode.Test { return f.oldTests() })
	e.path, e.new = r.sourceOf(test, func(f testFile) []testcode.Test { return f.newTests() })
	if e.path == "" {
		e.path = oldPath
	}
	e.causes = codeCause(e.path, old, e.new)
	e.own = len(e.causes) > 0
	if old != "" {
		e.causes = append(e.causes, r.supportOf(test, e.path, old+e.new)...)
	}
	e.untouched = old != "" && len(e.causes) == 0
	if len(e.causes) == 0 && oldPath != e.path {
		e.causes = []cause{{path: e.path, new: "moved here from " + oldPath, digest: e.path}}
	}
	if len(e.causes) == 0 {
		// Any of it may be to blame: even another test, by what it leaves behind.
		for _, f := range r.files.near(test) {
			e.causes = append(e.causes, f.wholeCause()...)
		}
	}
	if len(e.causes) > 0 {
		e.path = e.causes[0].path
	}
	e.content = digestOf(e.causes)
	return e
}

func digestOf(causes []cause) string {
	var parts []string
	for _, c := range causes {
		parts = append(parts, c.path, c.digest)
	}
	return string(event.SumOf(parts...))
}

// sourceOf finds a test on one side of the change. A namesake in a file that
// its suite does not name counts only if that file changed: it has moved there.
func (r *run) sourceOf(test report.Case, side func(testFile) []testcode.Test) (file, source string) {
	named := r.sources.where(func(f testFile) bool { return test.Suite == "" || namesSuite(test.Suite, f.path()) })
	for _, f := range slices.Concat(r.files.near(test), named, r.files) {
		if source := declared(side(f), test); source != "" {
			return f.path(), source
		}
	}
	return "", ""
}

// supportOf returns the changes that bear on a test from outside its source.
func (r *run) supportOf(test report.Case, home, source string) []cause {
	// Go keeps a package's helpers and fixtures in its folder. Elsewhere they are
	// in the test's own file or in any that has no tests.
	inScope := func(f testFile) bool {
		if path.Ext(home) == ".go" {
			return f.shared || strings.HasPrefix(f.path(), strings.TrimPrefix(path.Dir(home)+"/", "./"))
		}
		return f.path() == home || len(f.oldTests())+len(f.newTests()) == 0
	}
	text := reach(test.Name+"\n"+test.Suite+"\n"+source, r.sources.where(inScope))
	var named, others []cause
	for _, f := range r.files {
		switch name := path.Base(f.path()); {
		case f.isCode() && inScope(f):
			others = append(others, f.partsCause(reachedBy(text))...)
		case f.isCode():
		case mentions(text, name) || mentions(text, strings.TrimSuffix(name, path.Ext(name))) && !r.sources.mention(name):
			named = append(named, f.wholeCause()...)
		case f.shared || inScope(f) && !r.sources.mention(name) && (f.File.Old != nil || !strings.Contains(f.path(), "/")):
			// No test names it, so any may read it. A new file does no harm
			// unless the runner picks it up, which it does in the top folder.
			others = append(others, f.wholeCause()...)
		}
	}
	return append(named, others...)
}

// reach returns text with the source of each part that it mentions or that
// acts unasked, and of those that these mention in turn.
func reach(text string, files testFiles) string {
	waiting := map[string]string{}
	for _, f := range files {
		for _, p := range f.newParts() {
			waiting[p.Name] += "\n" + p.Source
		}
	}
	for fresh := text; fresh != ""; text += fresh {
		last := fresh
		fresh = ""
		for _, name := range slices.Collect(maps.Keys(waiting)) {
			if name == "" || mentions(last, name) {
				fresh += waiting[name]
				delete(waiting, name)
			}
		}
	}
	return text
}

func reachedBy(text string) func(testcode.Part) bool {
	return func(p testcode.Part) bool { return p.Name == "" || mentions(text, p.Name) }
}

// mentions reports whether text holds name, and not just as part of a word.
func mentions(text, name string) bool {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || text[i] >= '0' && text[i] <= '9' || text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z')
	}
	for at := 0; name != ""; at++ {
		i := strings.Index(text[at:], name)
		if i < 0 {
			break
		}
		if at += i; !inWord(at-1) && !inWord(at+len(name)) {
			return true
		}
	}
	return false
}

func (files testFiles) mention(name string) bool {
	return slices.ContainsFunc(files, func(f testFile) bool { return mentions(string(f.File.New), name) })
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
	isGo := r.check.Report == string(report.GoJSON)
	return r.files.where(func(f testFile) bool {
		return !isGo && len(f.oldTests()) == 0 || slices.ContainsFunc(tests, func(test report.Case) bool {
			return test.Suite == "" || namesSuite(test.Suite, f.path()) || declared(f.oldTests(), test) != "" || test.Broken && !isGo
		})
	})
}
