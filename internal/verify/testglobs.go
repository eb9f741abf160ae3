package verify

import (
	"path"
	"slices"
	"strings"

	"surety/internal/policy"
	"surety/internal/report"
)

// testGlobs returns c's `tests`. Without any, a check that lists its tests gets
// the places where its runner keeps them, if it is plain which runner that is.
func testGlobs(c *policy.Check) policy.Globs {
	if len(c.Tests) > 0 || !c.ListsTests() {
		return c.Tests
	}
	words := strings.FieldsFunc(c.Run, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"", r) })
	runs := func(programs ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(programs, path.Base(word)) })
	}
	var globs policy.Globs
	switch format, _ := c.Format(); {
	case format == report.GoJSON || runs("gotestsum"):
		globs = policy.Globs{"**/*_test.go", "**/testdata/**"}
	case format == report.Libtest:
		globs = policy.Globs{"**/tests/**", "**/tests.rs"}
	case runs("pytest", "py.test"):
		globs = policy.Globs{"**/{test,tests}/**", "**/{test_*,*_test,conftest}.py", "{,.}pytest.{ini,toml}"}
	case format == report.JestJSON || runs("jest", "vitest") || runs("node", "tsx") && runs("--test"):
		globs = policy.Globs{"**/*.{test,spec}.{js,jsx,cjs,mjs,ts,tsx,cts,mts}", "**/{test,tests,__tests__,__mocks__,__snapshots__}/**", "{jest,vitest}.*"}
	}
	// A pattern also matches from the top, where it would take in other projects' tests.
	dir := strings.NewReplacer("[", `\[`, "{", `\{`, "*", `\*`, "?", `\?`).Replace(c.Dir)
	for i, glob := range globs {
		globs[i] = path.Join(dir, glob)
	}
	return globs
}
