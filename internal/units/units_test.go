package units

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"surety/internal/git"
	"surety/internal/sandbox"
	"surety/internal/testrepo"
)

// goProject is a module whose package pry looks as if it reads sources.
func goProject(t *testing.T) (*testrepo.Repo, func() *Graph) {
	r := testrepo.New(t)
	for name, text := range map[string]string{
		"go.mod":        "module m\n\ngo 1.23\n",
		"README.md":     "",
		"a/a.go":        "package a\n\nconst A = 1\n",
		"b/b.go":        "package b\n",
		"pry/p_test.go": "package pry\n\nconst file = \"../a/a.go\"\n",
	} {
		r.Write(name, text)
	}
	return r, func() *Graph {
		at, _ := git.At(r.Path(""))
		entries, err := git.New(at).Entries(t.Context(), r.Commit("edit"))
		if err != nil {
			t.Fatal(err)
		}
		g, err := List(Project{Root: at.Root, Kind: "go", Command: "go test {units}", Tree: NewTree(entries), Run: func(script string) ([]byte, error) {
			cmd := exec.Command("sh", "-c", script)
			cmd.Dir = at.Root
			return cmd.Output()
		}})
		if err != nil {
			t.Fatal(err)
		}
		return g
	}
}

// staleAfter returns the units that have to run again after a file is written.
func staleAfter(t *testing.T, processes func(root string) []sandbox.Process, name, text string) (stale []string) {
	r, list := goProject(t)
	before := list()
	seen := before.Observe(before.Units, processes(before.project.Root))
	r.Write(name, text)
	after := list()
	for i, u := range after.Units {
		if u.Key != before.Units[i].Key || after.Stale(seen.Own[u.Name]) != "" || after.Stale(seen.Shared) != "" {
			stale = append(stale, u.Name)
		}
	}
	return stale
}

func TestWhatCouldNotBeSeenCountsAgainstReuse(t *testing.T) {
	unwatched := func(string) []sandbox.Process { return nil }
	// with returns a go test in which b's binary started p, or else p lost its parent.
	with := func(p sandbox.Process) func(string) []sandbox.Process {
		return func(root string) []sandbox.Process {
			all := []sandbox.Process{{}, {Program: "/bin/go"}, {Parent: 1, Program: "/tmp/b.test", Dir: root + "/b"}, p}
			if p.Program == "" {
				all[0], all = p, all[:3]
			}
			return all
		}
	}
	uses := func(name string, use sandbox.Use) map[string]sandbox.Use { return map[string]sandbox.Use{name: use} }
	const source, edited = "a/a.go", "package a\n\nconst A = 2\n"
	for what, c := range map[string]struct {
		processes        func(string) []sandbox.Process
		name, text, want string
	}{
		"unwatched, a source":        {unwatched, source, edited, "./a ./pry"},
		"unwatched, any other file":  {unwatched, "README.md", "x", "./a ./b ./pry"},
		"unwatched, a new fixture":   {unwatched, "a/testdata/x", "x", "./a ./b ./pry"},
		"watched, an unread file":    {with(sandbox.Process{Parent: 2, Program: "cat"}), "README.md", "x", ""},
		"a blind subprocess":         {with(sandbox.Process{Parent: 2, Program: "docker", Blind: true}), "README.md", "x", "./b"},
		"git's objects":              {with(sandbox.Process{Parent: 2, Program: "git", Uses: uses(".git/objects/info/alternates", sandbox.Use{Opens: 1})}), "README.md", "x", "./b"},
		"git's config":               {with(sandbox.Process{Parent: 2, Program: "git", Uses: uses(".git/config", sandbox.Use{Opens: 1})}), "README.md", "x", ""},
		"a renamed folder":           {with(sandbox.Process{Parent: 2, Program: "mv", Uses: uses("a", sandbox.Use{Opens: 1, Written: true})}), source, edited, "./a ./b"},
		"an orphan":                  {with(sandbox.Process{Uses: uses(source, sandbox.Use{Opens: 1})}), source, edited, "./a ./b ./pry"},
		"a program that writes code": {with(sandbox.Process{Parent: 1, Program: "gen", Uses: uses("b/gen.go", sandbox.Use{Written: true})}), "README.md", "x", "./a ./b ./pry"},
	} {
		t.Run(what, func(t *testing.T) {
			if got := strings.Join(staleAfter(t, c.processes, c.name, c.text), " "); got != c.want {
				t.Errorf("these have to run: %q, want %q", got, c.want)
			}
		})
	}
}

func TestAPackageWithoutTestsDependsOnSignaturesAlone(t *testing.T) {
	r, list := goProject(t)
	r.Write("b/b.go", "package b\n\nimport \"m/a\"\n\nfunc B() { a.F(1); a.Say(\"\") }\n")
	key := func(f, say string) string {
		r.Write("a/a.go", "package a\n\nfunc F"+f+"\n\nfunc Say(s string, _ ...any) "+say+"\n")
		return list().Units[1].Key
	}
	first := key("(int) {}", "{}")
	if key("(int) { print() }", "{}") != first || key("(int8) {}", "{}") == first || key("(int) {}", "{ print() }") == first {
		t.Error("only a signature, or the body of what may wrap Printf, should change the key")
	}
}

func TestGoListSeesWhatTheCommandBuilds(t *testing.T) {
	for command, want := range map[string]string{
		"go test -json -count=1 {units}":                         "go list",
		"timeout 9m go test -race -tags a,b -run . {units}":      "go list -race -tags a,b",
		"CGO_ENABLED=0 env GOOS=js go test --mod=vendor {units}": "env CGO_ENABLED=0 GOOS=js go list --mod=vendor",
		"gotestsum --junitfile x.xml -- -tags=db {units}":        "go list -tags=db",
		"go test {units} -args -tags x":                          "go list",
		"go test -tags $TAGS {units}":                            "",
		"export GOFLAGS=-tags=db; go test {units}":               "",
		"cd api && go test {units}":                              "",
		"go generate ./... && go test {units}":                   "",
		"go test ./extra {units}":                                "",
		"go test -overlay o.json {units}":                        "",
		"make test PKGS='{units}'":                               "",
		"go vet {units}":                                         "",
	} {
		if got, err := goLister(command); strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", command, got, err)
		}
	}
}

func TestOnlyAModulesOwnSettingsCountForEveryPackage(t *testing.T) {
	const file = "module m // ours\r\n\r\ngo 1.23\r\nrequire a v1.0.0\r\nrequire (\r\n\tgo v1.0.0\r\n)\r\ngodebug (\r\n\tpanicnil=1\r\n)\r\n"
	if got := goSettings([]byte(file)); got != "module m go 1.23 panicnil=1" {
		t.Errorf("got %q", got)
	}
}

func TestAWorkspacesMembersAreNamedAsItsCommandNeeds(t *testing.T) {
	some := []Unit{{Name: "./a b"}}
	for command, want := range map[string][]string{
		"npm test {units}":                    {"--workspaces", "'--workspace=./a b'"},
		"npx --yes pnpm@10 {units} run test":  {"--recursive", "'--filter=./a b'"},
		"npm test -- {units}":                 {"", "'a b/'"},
		"pnpm exec vitest run --bail {units}": {"", "'a b/'"},
	} {
		args, _ := managerOf(command).choose(some)
		if got := []string{All("npm", command), args}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", command, got)
		}
	}
}
