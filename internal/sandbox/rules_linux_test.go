package sandbox

import (
	"errors"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func needLandlock(t *testing.T) {
	t.Helper()
	if !Available() {
		t.Skip("this kernel has no Landlock")
	}
}

func needNamespaces(t *testing.T) {
	t.Helper()
	c := script("", "true")
	c.Rules = &Rules{}
	if res, _ := output(t, c); !slices.Contains(res.Containment, "network") {
		t.Skip("this kernel grants no namespaces")
	}
}

// nested returns a folder and rules for it in which every kind of path lies in another.
func nested(t *testing.T) (string, Rules) {
	dir := files(t, "out/file", "checkout/a/file", "home/.profile", "home/.token", "home/.ssh/key", "home/repo/file",
		"home/repo/.git/HEAD", "home/repo/.git/ledger/log", "home/repo/.git/ledger/objects/o", "home/repo/cache/c", "home/repo/note")
	if err := errors.Join(os.Symlink(".ssh", dir+"/home/keys"), os.Symlink("home/.token", dir+"/token"),
		os.Symlink("../out", dir+"/home/out")); err != nil {
		t.Fatal(err)
	}
	in := func(names string) (paths []string) {
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, dir+"/"+name)
		}
		return paths
	}
	return dir, Rules{
		Writable: in("checkout missing home/repo/cache"),
		Readable: in("home/repo/.git home/repo/.git/ledger/objects home/repo/note checkout/a"),
		Hidden:   in("home/.ssh token home/.missing home/repo home/repo/.git/ledger home/repo/cache"),
		Network:  true,
	}
}

// These hold under nested's rules, whether or not the whole folder is writable.
var (
	alwaysAllowed = []string{
		"out/file", "cat home/.profile home/out/file", "cat home/repo/.git/HEAD home/repo/.git/ledger/objects/o home/repo/note",
		"echo x >home/repo/cache/new", "cd checkout && mkdir b && ln a/file b/link && mv a b/ && : >b/link && mkfifo f && rm -r b",
		"echo x >/dev/null && echo x >/dev/stderr && : <>/dev/ptmx && : >/dev/shm/$$.t && rm /dev/shm/$$.t",
	}
	alwaysRefused = []string{
		"cat home/.ssh/key", "cat home/keys/key", "cat home/.token", "cat token", "cat home/repo/file", "home/repo/file",
		"cat home/repo/.git/ledger/log", "echo x >>home/repo/.git/ledger/log", "echo x >home/repo/.git/HEAD",
		"echo x >home/repo/.git/ledger/objects/new", "echo x >home/repo/note", "echo x >home/.token", "echo x >home/.ssh/new",
		"rm home/repo/file", "rm home/.token", "mv home/.ssh checkout/", "ln home/.ssh/key checkout/key",
		"ln -s ../home/.ssh/key checkout/soft && cat checkout/soft", "cat /proc/$OUTER/root$PWD/home/.ssh/key",
	}
)

func try(t *testing.T, dir string, r Rules, allowed bool, scripts ...string) {
	t.Helper()
	for _, text := range scripts {
		c := script(dir, strings.ReplaceAll(text, "$OUTER", strconv.Itoa(os.Getpid())))
		c.Rules = &r
		if res, out := output(t, c); (res.Exit == 0) != allowed || !slices.Contains(res.Containment, "files") {
			t.Errorf("%s: exit %d under %q; want allowed=%t\n%s", text, res.Exit, res.Containment, allowed, out)
		}
	}
}

func TestFilesAreContained(t *testing.T) {
	needLandlock(t)
	dir, r := nested(t)
	try(t, dir, r, true, alwaysAllowed...)
	try(t, dir, r, false, alwaysRefused...)
	try(t, dir, r, false, "echo x >new", "echo x >>out/file", ": >out/file", "rm out/file", "mkdir missing", "mv out checkout/")
}

func TestHiddenInsideWritable(t *testing.T) {
	needLandlock(t)
	needNamespaces(t)
	dir, r := nested(t)
	r.Writable = append(r.Writable, dir)
	try(t, dir, r, true, alwaysAllowed...)
	try(t, dir, r, false, alwaysRefused...)
	try(t, dir, r, true, "echo x >new && cat new && mkdir home/d && mv new home/d/")
	if !exists(dir+"/home/.ssh/key") || !exists(dir+"/home/d/new") || !exists(dir+"/home/repo/cache/new") {
		t.Error("the command's mounts or writes did not stay where they belong")
	}
}

// Inside one sandbox another can mount nothing, as on a system without namespaces.
func TestHiddenInsideWritableWithoutNamespaces(t *testing.T) {
	needLandlock(t)
	if os.Getenv("SANDBOX_TEST_INNER") == "" {
		tmp := files(t)
		res, out := output(t, Command{
			Args:  []string{self(t), "-test.run", "^" + t.Name() + "$"},
			Env:   append(os.Environ(), "SANDBOX_TEST_INNER=1", "TMPDIR="+tmp, "GOCOVERDIR="+tmp),
			Rules: &Rules{Writable: []string{tmp}, Network: true},
		})
		if res.Exit != 0 {
			t.Error(out)
		}
		return
	}
	dir, r := nested(t)
	r.Writable, r.Network = append(r.Writable, dir), false
	try(t, dir, r, true, alwaysAllowed...)
	try(t, dir, r, false, alwaysRefused...)
	try(t, dir, r, true, "echo x >out/new", "echo x >>home/.profile")
}

func TestNetwork(t *testing.T) {
	needNamespaces(t)
	outer, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = outer.Close() }()
	for network, want := range map[bool]string{true: "own:true outer:true\n", false: "own:true outer:false\n"} {
		res, out := output(t, Command{
			Args:  []string{self(t), outer.Addr().String()},
			Env:   []string{"SANDBOX_TEST_ROLE=dialer"},
			Rules: &Rules{Network: network},
		})
		if out != want || slices.Contains(res.Containment, "network") == network {
			t.Errorf("Network=%t: %q under %q", network, out, res.Containment)
		}
	}
}

func TestCommandGainsNoCapability(t *testing.T) {
	c := script("", "id -u; grep -E '^Cap(Eff|Amb)' /proc/self/status")
	_, outside := output(t, c)
	c.Rules = &Rules{}
	if _, inside := output(t, c); inside != outside {
		t.Errorf("inside:\n%soutside:\n%s", inside, outside)
	}
}

func TestExplainRealRefusals(t *testing.T) {
	needLandlock(t)
	dir, r := nested(t)
	covered := r
	covered.Writable = []string{dir + "/home"}
	for _, rules := range []Rules{r, covered} {
		for text, want := range map[string]Denial{
			"echo x >$PWD/out/new":           {"writable", dir + "/out/new"},
			`mkdir "$PWD/out/a b"`:           {"writable", dir + "/out/a b"},
			"cat $PWD/home/keys/key":         {"hidden", dir + "/home/keys/key"},
			"echo x >$PWD/home/repo/new":     {"hidden", dir + "/home/repo/new"},
			"cat $PWD/home/repo/never-there": {},
			"cat $PWD/out/never-there":       {},
		} {
			c := script(dir, text)
			c.Rules = &rules
			_, out := output(t, c)
			if got, ok := Explain([]byte(out), rules); got != want || ok != (want != Denial{}) {
				t.Errorf("%q: got %+v, want %+v", out, got, want)
			}
		}
	}
}

func TestExplainWordings(t *testing.T) {
	dir, r := nested(t)
	r.Network = false
	path := dir + "/out/x"
	for want, outputs := range map[Denial][]string{
		{"writable", path}: {
			"    a_test.go:9: open PATH: permission denied",
			"rename " + dir + "/checkout/x PATH: permission denied",
			"E   PermissionError: [Errno 13] Permission denied: 'PATH'",
			"Error: EACCES: permission denied, mkdir 'PATH'",
			"error: failed to create directory `PATH`\n\nCaused by:\n  Permission denied (os error 13)",
			`Permission denied (os error 13) at path "PATH"`,
			"java.io.FileNotFoundException: PATH (Permission denied)",
			"java.nio.file.AccessDeniedException: PATH",
			"touch: cannot touch ‘PATH’: Permission denied",
		},
		{Setting: "network"}: {
			"dial tcp 192.0.2.1:443: connect: network is unreachable",
			"lookup example.test on 127.0.0.53:53: read udp 127.0.0.1:4->127.0.0.53:53: read: connection refused",
			"Error: getaddrinfo EAI_AGAIN example.test",
		},
		{}: {
			"--- FAIL: TestX\n    PATH:12: want permission denied, got nil",
			"/bin/sh: 1: ./run.sh: Permission denied",
			"fork/exec PATH: permission denied",
			"open " + dir + "/checkout/locked: permission denied",
			"GET /api/v1/users: permission denied",
			"ERROR: permission denied for table users, see PATH",
			"dial tcp 127.0.0.1:5432: connect: connection refused",
		},
	} {
		for _, out := range outputs {
			if got, _ := Explain([]byte(strings.ReplaceAll(out, "PATH", path)), r); got != want {
				t.Errorf("%q: got %+v, want %+v", out, got, want)
			}
		}
	}
	if got, ok := Explain([]byte("network is unreachable"), Rules{Network: true}); ok {
		t.Errorf("blamed %+v with the network on", got)
	}
}
