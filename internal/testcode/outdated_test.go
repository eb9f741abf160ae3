package testcode

import (
	"strings"
	"testing"
)

func TestOutdated(t *testing.T) {
	const (
		inTest, inCode = "\n  at t (checks/a.js:3:1)", "\n  at g (src/m.js:2:9)\n  at t (checks/a.js:3:1)"
		pyCode         = "checks/a.py:3:\n> %\nshop.py:2: Error"
	)
	python := func(lines string) string { return strings.Replace(pyCode, "%", lines, 1) }
	for name, c := range map[string]struct {
		detail, path, old, now string
		want                   bool
	}{
		"renamed":            {"m.f is not a function" + inTest, "a.js", "m.f()", "m.g()", true},
		"moved":              {"f is not a function" + inTest, "a.js", "const { f } = require('a')\nf()", "const f = require('f')\nf()", true},
		"built elsewhere":    {"m.f is not a function\n  at t (dist/a.test.js:1:1)", "a.js", "m.f()", "m.g()", true},
		"assigned":           {"m.f is not a function" + inTest, "a.js", "m.f()", "m.f=()=>1\nm.f()", false},
		"merged in":          {"m.f is not a function" + inTest, "a.js", "m.f()", "Object.assign(m, { f: () => 1 })\nm.f()", false},
		"raised by the code": {"exports.f is not a function" + inCode, "a.js", "m.g()", "m.f = () => 1\nm.g()", false},
		"double renamed":     {"db.load is not a function" + inCode, "a.js", "g({ get: h })", "g({ load: h })", true},
		"undefined":          {python("  return ANON\nE NameError: name 'ANON' is not defined"), "a.py", "f()", "shop.ANON = 1\nf()", false},
		"decorated":          {python("  return fn(*args)\nE TypeError: f() missing 1 required positional argument: 'b'"), "a.py", "f(1)", "f(1, 2)", true},
		"double miscalled":   {python("  send(a, b)\nE TypeError: fake() takes 1 positional argument but 2 were given"), "a.py", "def fake(a): pass", "def fake(a, b): pass", true},
		"code miscalled":     {python("  send(a, b)\nE TypeError: send() takes 1 positional argument but 2 were given"), "a.py", "f()", "shop.send = print\nf()", false},
	} {
		f := Failure{
			Detail: c.detail, Now: c.now, Files: []File{{Path: c.path, Old: []byte(c.old), New: []byte(c.now)}},
			IsTest: func(path string) bool { return strings.HasPrefix(path, "checks/") },
		}
		if f.Outdated() != c.want {
			t.Errorf("%s: Outdated() = %t", name, !c.want)
		}
	}
}
