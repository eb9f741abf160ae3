package detect

import (
	"strings"
	"testing"
)

func FuzzMakefile(f *testing.F) {
	f.Add("A = b\n.PHONY: t\nt $(A): u ; x\n\t-y \\\n z\nifdef A\nB += 1\nendif\ndefine C\nendef\n.IGNORE: t\n")
	f.Add("A = $(A)$(A)\n.ONESHELL:\na: $(A)\n\t@$(A)\n\t-b\n")
	f.Fuzz(func(t *testing.T, text string) {
		m := readMakefile(text, map[string]string{"V": "given"})
		if got := m.expand("$(V)", 0); got != "given" {
			t.Errorf("a variable of the command line became %q", got)
		}
		if m.rules[m.defaultGoal] == nil && m.defaultGoal != m.variables[".DEFAULT_GOAL"] {
			t.Errorf("the default goal %q is no target", m.defaultGoal)
		}
		for target, rule := range m.rules {
			if len(strings.Fields(target)) != 1 || len(m.commands(rule)) > len(rule.recipe) {
				t.Errorf("%q runs %q", target, m.commands(rule))
			}
		}
	})
}

func FuzzManifests(f *testing.F) {
	manifests := strings.Fields("package.json pnpm-workspace.yaml go.mod go.work Cargo.toml pyproject.toml setup.cfg tox.ini pom.xml build.gradle Makefile")
	for i, seed := range []string{
		`{"workspaces":["a"],"scripts":{"test":"jest"}}`, "packages:\n  - 'a'\n", "module m\n", "use (\n\t./a\n)\n", "[workspace]\nmembers = [\"a\"]\n",
		"[tool.pytest.ini_options]\n[dependency-groups]\ndev = [\"pytest\"]\n", "[tool:pytest]\n", "[pytest]\n", "<project/>", "plugins {}", "test:\n\tgo test\n",
	} {
		f.Add(uint(i), seed)
	}
	f.Fuzz(func(t *testing.T, i uint, text string) {
		files := tree{"package.json": "{}", "a/package.json": `{"scripts":{"test":"jest"}}`, "a/go.mod": "module a\n", "a/a_test.go": "", "test_a.py": ""}
		files[manifests[i%uint(len(manifests))]] = text
		names := map[string]bool{}
		for _, p := range files.detect("node go cargo python3 mvn gradle make").Projects {
			for _, c := range p.Checks {
				if c.Run == "" || c.Name == "" || names[c.Name] {
					t.Errorf("bad check %+v", c)
				}
				names[c.Name] = true
			}
		}
	})
}
