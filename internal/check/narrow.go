package check

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"surety/internal/policy"
	"surety/internal/report"
	"surety/internal/shell"
)

// narrowed returns c cut down to the given tests, where its runner can be told
// so without knowing its command. It is c itself if there are none.
func narrowed(c *policy.Check, only []report.Case) *policy.Check {
	if len(only) == 0 {
		return c
	}
	var names, suites []string
	for _, test := range only {
		name, _, _ := strings.Cut(test.Name, "[")
		name, _, _ = strings.Cut(name, "/")
		names, suites = append(names, name), append(suites, test.Suite)
	}
	names, suites = slices.Compact(slices.Sorted(slices.Values(names))), slices.Compact(slices.Sorted(slices.Values(suites)))
	n := *c
	n.Env = map[string]string{"GOFLAGS": noResultCache, "PYTEST_ADDOPTS": keepCollecting}
	maps.Copy(n.Env, c.Env)
	// This also sets the runs apart from the whole check's in the ledger.
	n.Env["SURETY_ONLY"] = strings.Join(names, " ")
	switch format, _ := c.Format(); {
	case c.Critical || slices.ContainsFunc(names, func(name string) bool { return regexp.QuoteMeta(name) != name || strings.Contains(name, " ") }):
	case format == report.GoJSON:
		n.Env["GOFLAGS"] += " -run=^(" + strings.Join(names, "|") + ")$"
		if c.Units.Kind == "go" {
			n.Run = strings.ReplaceAll(c.Run, policy.UnitsPlaceholder, shell.Join(suites))
		}
	default:
		n.Env["PYTEST_ADDOPTS"] += " -k '" + strings.Join(names, " or ") + "'"
	}
	return &n
}
