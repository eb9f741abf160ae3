package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// qualityScripts are the usual names of scripts that lint or check types.
const qualityScripts = "lint typecheck type-check check-types check:types test:types format:check"

// packageChecks returns a package's test checks, and the linters that were
// taken out of its test script.
func (n *nodeProject) packageChecks(p *nodePackage) (checks []Check, lints []command) {
	var tests []command
	for _, name := range []string{"test", "test:ci", "test:run", "test:unit"} {
		if script := strings.TrimSpace(p.Scripts[name]); script == "" || strings.Contains(script, "no test specified") {
			continue
		}
		suites, linters := p.split(name, p == n.root, 0)
		if tests, lints = slices.DeleteFunc(suites, p.unfit), append(lints, linters...); len(tests) > 0 {
			break
		}
	}
	for _, c := range tests {
		if bare, ok := n.unmasked(p, c); ok {
			n.note("\"%s\" in %s exits 0 when its tests fail, so the check runs \"%s\" directly.", n.manager.start(c), place(p.dir), bare.text)
			c = bare
		}
		check := Check{Name: "test", Run: n.manager.start(c), Dir: p.dir, Env: n.uncached()}
		if p != n.root {
			check.Units = "npm"
		}
		r := n.runnerOf(p, c)
		if len(tests) > 1 {
			check.Name = "test-" + strings.TrimPrefix(cmp.Or(c.script, r.name), "test:")
		}
		check.Tests = n.testGlobs(p, r)
		if r.report != "" {
			check = check.reporting(n.manager.withArgs(c, r.flags), r.report)
			if r.env != nil {
				check.Env = r.env
			}
		} else if !p.fansOut() && Hides(n.FS, p.dir, check.Run) == "" {
			n.note("No report can be had from \"%s\" in %s, so it goes by the exit status alone.", check.Run, place(p.dir))
		}
		checks = append(checks, check)
	}
	return checks, lints
}

// split takes a script such as "npm run lint && vitest" apart, so that a lint
// error cannot hide the tests' results. A script that does anything more, such
// as build, stays whole; so does one with linters, unless they can be moved.
func (p *nodePackage) split(name string, moveLints bool, depth int) (tests, lints []command) {
	whole := []command{{script: name}}
	parts, ok := parseScript(p.Scripts[name])
	if !ok || depth > maxDelegation {
		return whole, nil
	}
	for _, hook := range []string{"pre" + name, "post" + name} {
		if p.Scripts[hook] != "" {
			parts = append(parts, command{script: hook})
		}
	}
	for _, c := range parts {
		leaves := p.leaves(c)
		switch {
		case !slices.ContainsFunc(leaves, func(l command) bool { return !l.lints() }) && c.standsAlone() && moveLints:
			lints = append(lints, c)
		case len(parts) == 1 && c.script == "":
			if c.idles() {
				return nil, nil
			}
			return whole, nil
		case !c.standsAlone() || c.script != "" && p.Scripts[c.script] == "" || !slices.ContainsFunc(leaves, func(l command) bool { return runnerFor(l).name != "" }):
			return whole, nil
		case c.script != "":
			subTests, subLints := p.split(c.script, moveLints, depth+1)
			tests, lints = append(tests, subTests...), append(lints, subLints...)
		default:
			tests = append(tests, c)
		}
	}
	// One suite may rely on what an earlier one built.
	if len(tests) > 1 && slices.ContainsFunc(tests, func(c command) bool { return len(p.leaves(c)) > 1 }) {
		return whole, nil
	}
	return tests, lints
}

// qualityChecks returns checks for the commands that only read, and that do
// something which no earlier one does.
func (n *nodeProject) qualityChecks(lints []command) []Check {
	var checks []Check
	seen := map[string]bool{}
	for _, c := range slices.DeleteFunc(lints, n.root.unfit) {
		name, fresh := c.script, false
		if name == "" || name == "pretest" || name == "posttest" {
			name = path.Base(n.root.leaves(c)[0].words[0])
		}
		tests := globs(n.root.dir, "package.json")
		for _, leaf := range n.root.leaves(c) {
			key := strings.Join(leaf.words, " ")
			fresh, seen[key] = fresh || !seen[key], true
			n.tools[strings.TrimSuffix(leaf.words[0], "-cli2")] = true
			switch tool := leaf.words[0]; tool {
			case "eslint", "prettier", "stylelint":
				tests = add(tests, globs(n.root.dir, "{."+tool+"*,"+tool+".config.*}")...)
			case "tsc", "vue-tsc":
				tests = add(tests, globs(n.root.dir, "tsconfig*.json")...)
			case "biome":
				tests = add(tests, globs(n.root.dir, "biome.json{,c}")...)
			}
		}
		if fresh {
			checks = append(checks, Check{Name: name, Run: n.manager.start(c), Dir: n.root.dir, Channel: quality, Tests: tests, Env: n.uncached()})
		}
	}
	return checks
}

// testGlobs matches the tests of p and the configuration of its runner, or of
// every runner that is installed if it is not known which one runs.
func (n *nodeProject) testGlobs(p *nodePackage, r runner) []string {
	out := globs(p.dir, "**/*.{test,spec}.{js,jsx,cjs,mjs,ts,tsx,cts,mts}", "**/{test,tests,__tests__,__mocks__,__snapshots__}/**", "package.json", ".npmrc")
	out = add(out, n.present(p.dir, "**/{fixtures,__fixtures__,testdata}/**", "spec/**", "**/*.test-d.ts",
		"**/{test,test-*,*-test,*_test}.{js,cjs,mjs,ts}", "**/setupTests.*")...)
	below := ""
	if p == n.root && len(n.members) > 0 {
		below = "**/"
		for _, members := range n.patterns {
			out = add(out, globs(p.dir, members+"/package.json")...)
		}
	}
	for _, name := range []string{"vitest", "jest", "mocha", "ava", "tap"} {
		if r.name == name || r.name == "" && slices.ContainsFunc(n.packages(), func(q *nodePackage) bool { return q.uses(name) }) {
			config := runnerFor(command{words: []string{name}}).config
			out = add(add(out, globs(p.dir, below+config)...), n.present(n.root.dir, config)...)
		}
	}
	return out
}
