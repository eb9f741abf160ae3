package detect

import (
	"slices"
	"strings"
)

// makeProjects gives a project for each Makefile that tests what no other
// project does.
func (s *scan) makeProjects(others []Project) []Project {
	var covered []string
	for _, p := range others {
		if slices.ContainsFunc(p.Checks, func(c Check) bool { return c.Channel != quality }) {
			covered = append(covered, p.Dir)
		}
	}
	var projects []Project
	for _, dir := range s.dirsWith(makefileNames...) {
		file := s.first(dir, makefileNames...)
		rules := makeRules(s.read(dir, file))
		target := "test"
		if rules[target] == nil {
			target = "check"
		}
		if _, ok := nearest(covered, dir); ok || rules[target] == nil {
			continue
		}
		words := slices.Clone(rules[target])
		for _, prerequisite := range rules[target] {
			words = append(words, rules[prerequisite]...)
		}
		if slices.ContainsFunc(covered, func(sub string) bool {
			return within(dir, sub) && slices.ContainsFunc(words, func(w string) bool { return within(relative(dir, sub), strings.TrimPrefix(w, "./")) })
		}) {
			s.note("Left out \"make %s\" in %s, which runs projects that have checks of their own.", target, place(dir))
		} else if s.needs("make", "Make", dir) {
			tests := add(globs(dir, file, "{test,tests}/**"), s.present(dir, "*.mk", "**/test_*", "**/*{_,.}test.*", "test.*", "**/*.bats", "**/testdata/**")...)
			projects = append(projects, Project{Kind: "Make", Dir: dir, Checks: []Check{{Name: "test", Run: "make " + target, Dir: dir, Tests: tests}}})
			covered = append(covered, dir)
		}
	}
	return projects
}

// makeRules returns the words of each target's prerequisites and recipe.
func makeRules(makefile string) map[string][]string {
	rules := map[string][]string{}
	var targets []string
	for line := range strings.Lines(strings.ReplaceAll(makefile, "\\\n", " ")) {
		line, _, _ = strings.Cut(line, "#")
		if !strings.HasPrefix(line, "\t") && strings.TrimSpace(line) != "" {
			names, rest, isRule := strings.Cut(line, ":")
			prerequisites, _, _ := strings.Cut(rest, ";")
			if targets, line = strings.Fields(names), rest; !isRule || strings.Contains(names+prerequisites, "=") {
				targets = nil
			}
		}
		for _, target := range targets {
			rules[target] = append(rules[target], strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n;:()", r) })...)
		}
	}
	return rules
}
