package verify

import (
	"testing"

	"surety/internal/policy"
)

func TestDefaultTestGlobs(t *testing.T) {
	for _, c := range []struct {
		check policy.Check
		file  string
		want  bool
	}{
		{policy.Check{Run: "make test", Report: "go-json", Dir: "api"}, "api/a/testdata/x", true},
		{policy.Check{Run: "make test", Report: "go-json", Dir: "api"}, "cli/a_test.go", false},
		{policy.Check{Run: "go test -json", Report: "go-json", Tests: policy.Globs{"e2e"}}, "a_test.go", false},
		{policy.Check{Run: ".venv/bin/pytest", Report: "junit:r.xml"}, "conftest.py", true},
		{policy.Check{Run: "node --test", Report: "tap"}, "src/a.test.js", true},
		{policy.Check{Run: "node --test", Report: "tap"}, "src/a.js", false},
		{policy.Check{Run: "sh run.sh", Report: "tap"}, "tests/a.sh", false},
	} {
		if got := testGlobs(&c.check).MatchIn(c.check.Dir, c.file); got != c.want {
			t.Errorf("%q takes %s for a test: %t", c.check.Run, c.file, got)
		}
	}
}
