package verify

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"surety/internal/report"
	"surety/internal/testcode"
)

type sources map[string]string

// scan flags each line that calls eval. A comment on it is its fingerprint.
func (files sources) scan() (cases []report.Case) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for i, line := range strings.Split(files[name], "\n") {
			if _, fingerprint, _ := strings.Cut(line, "//"); strings.Contains(line, "eval(") {
				cases = append(cases, report.Case{Suite: "no-eval", Place: report.Place{Path: name, Line: i + 1, Message: "unsafe", Fingerprint: fingerprint}})
			}
		}
	}
	return cases
}

func (files sources) content(name string) []byte {
	if text, ok := files[name]; ok {
		return []byte(text)
	}
	return nil
}

func TestNewFindings(t *testing.T) {
	old := sources{"a": "one\nrun(eval(x), 1) //p\ntwo\nthree"}
	for name, c := range map[string]struct {
		now  sources
		want string
	}{
		"shifted":            {sources{"a": "zero\n" + old["a"]}, ""},
		"renamed":            {sources{"b": old["a"]}, ""},
		"renamed and edited": {sources{"b": "one\nrun(eval(y), 1)\ntwo\nthree"}, ""},
		"moved out":          {sources{"a": "one\ntwo\nthree", "b": "  run(eval(x), 1) //p"}, ""},
		"wrapped":            {sources{"a": "one\nrun(\n  eval(x),\n  1,\n)\ntwo\nthree"}, ""},
		"edited":             {sources{"a": "one\nawait run(eval(code), 1)\ntwo\nthree"}, ""},
		"fingerprint":        {sources{"a": "one\ntwo\nthree\neval(all.other.words) //p"}, ""},
		"swapped":            {sources{"a": "one\ntwo\nthree\neval(req.body)"}, "a:4"},
		"rewritten":          {sources{"a": "one\neval(req.body)\ntwo\nthree"}, "a:2"},
		"second above":       {sources{"a": "run(eval(y), 1)\n" + old["a"]}, "a:1"},
		"repeated above":     {sources{"a": "run(eval(x), 1) //p\n" + old["a"]}, "a:1"},
		"copied":             {sources{"a": old["a"], "b": old["a"]}, "b:2"},
	} {
		changed := map[string]*scanned{}
		for _, file := range []string{"a", "b"} {
			if old[file] != c.now[file] {
				changed[file] = newScanned(testcode.File{Path: file, Old: old.content(file), New: c.now.content(file)})
			}
		}
		got := ""
		for _, s := range newFindings(old.scan(), c.now.scan(), changed) {
			got += fmt.Sprint(s.Place.Path, ":", s.Place.Line)
		}
		if got != c.want {
			t.Errorf("%s: the new findings are %q, want %q", name, got, c.want)
		}
	}
}
