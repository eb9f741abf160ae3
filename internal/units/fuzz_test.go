package units

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"surety/internal/disk"
	"surety/internal/event"
	"surety/internal/git"
)

// fuzzList lists the units of a project from what its build tool prints, in which
// @ is the checkout, and from the text of the file name.
func fuzzList(f *testing.F, kind, command, name string, others map[string]string) {
	f.Fuzz(func(t *testing.T, printed, text string) {
		root, files := t.TempDir(), map[string]string{name: text}
		maps.Copy(files, others)
		var entries []git.Entry
		for _, name := range slices.Sorted(maps.Keys(files)) {
			entries = append(entries, git.Entry{Path: name, Mode: git.ModeFile, ID: string(event.SumOf(files[name]))})
			if err := disk.WriteCache(filepath.Join(root, name), []byte(files[name])); err != nil {
				t.Fatal(err)
			}
		}
		g, err := List(Project{Root: root, Kind: kind, Command: command, Tree: NewTree(entries), Run: func(string) ([]byte, error) {
			return []byte(strings.ReplaceAll(printed, "@", filepath.ToSlash(root))), nil
		}})
		if err != nil {
			if kind == "" && !errors.Is(err, ErrNotDeclared) {
				t.Errorf("the check would run with no units: %v", err)
			}
			return
		}
		for i, u := range g.Units {
			if u.Name == "" || u.Key == "" || !slices.IsSorted(u.Files) || i > 0 && g.Units[i-1].Name >= u.Name {
				t.Errorf("bad unit %d of %+v", i, g.Units)
			}
		}
	})
}

func FuzzGo(f *testing.F) {
	f.Add(`{"ImportPath":"m/a","Name":"a","Dir":"@/a","GoFiles":["a.go"],"Module":{"Path":"m","Main":true}}
		{"ImportPath":"m/b","Name":"b","Dir":"@/b","TestGoFiles":["b_test.go"],"TestImports":["m/a"]} {"ImportPath":"m/a [m/b.test]","Dir":"@/a"}`,
		"package a\n\ntype T[X any] struct{}\n\nconst (\n\tA = iota\n\tB\n)\n\nvar v = append(w, f())\n\nfunc (*T[X]) M() {}\n\nfunc F() int { return A }\n")
	fuzzList(f, "go", "go test {units}", "a/a.go", map[string]string{"go.mod": "module m\n", "b/b_test.go": "package b\n\nimport \"m/a\"\n\nvar _ = a.F()\n"})
}

func FuzzCargo(f *testing.F) {
	f.Add(`{"packages":[{"name":"a","manifest_path":"@/a/Cargo.toml","targets":[{"name":"a","src_path":"@/a/src/lib.rs"}]},
		{"name":"b","manifest_path":"@/b/Cargo.toml","dependencies":[{"path":"@/a","kind":"dev"}]}]}`, `include!("../x.rs");`)
	f.Add(`{"packages":[null]}`, "")
	f.Add(`{"packages":[{"manifest_path":"@/a/Cargo.toml"}]}`, "")
	fuzzList(f, "cargo", "cargo test {units}", "a/src/lib.rs", map[string]string{"b/src/lib.rs": ""})
}

func FuzzNode(f *testing.F) {
	f.Add("", `{"workspaces":["p/*","p/a"]}`)
	f.Add("", `{"workspaces":{"packages":["./p/**","!p/b"]}}`)
	fuzzList(f, "npm", "npm test {units}", "package.json", map[string]string{
		"p/a/package.json": `{"name":"a"}`, "p/a/a.js": "", "p/b/package.json": `{"name":"b","dependencies":{"a":"*"}}`,
	})
}

func FuzzPytest(f *testing.F) {
	f.Add("", "import importlib\nfrom p import a\n")
	fuzzList(f, "pytest", "pytest {units}", "test_a.py", map[string]string{"p/__init__.py": "", "p/a.py": "import test_a"})
}

func FuzzDeclared(f *testing.F) {
	f.Add(`{"a": ["a/**", "."], "b": null}`, "")
	f.Add(`{"": ["["]}`, "")
	fuzzList(f, "", "run {units}", "a/a.sh", nil)
}
