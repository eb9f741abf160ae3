package sandbox

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// watched runs a script in dir, and returns its processes.
func watched(t *testing.T, dir, text string) []Process {
	t.Helper()
	c := script(dir, text)
	c.Watch = Watch{Root: dir, Skip: []string{"node_modules"}, Known: []string{"nice", "sort"}}
	res, out := output(t, c)
	if res.Exit != 0 {
		t.Fatalf("%s: exit status %d\n%s", text, res.Exit, out)
	}
	if res.Processes == nil {
		t.Skip("seccomp gives no listener here")
	}
	return res.Processes
}

// userOf returns the last program that used name.
func userOf(processes []Process, name string) (program string, use Use) {
	for _, p := range processes {
		if u, ok := p.Uses[name]; ok {
			program, use = filepath.Base(p.Program), u
		}
	}
	return program, use
}

func TestWatchSeesEveryWayToAFile(t *testing.T) {
	dir := files(t, "plain", "a/up", "b/linked", "outer", "sized", "tool", "moved", "by proc", "deep/er/walked", "node_modules/x/index.js", "unread")
	processes := watched(t, dir, `set -e
		cat plain
		(cd b && head ../a/up)
		ln -s b alias; tail alias/linked
		ln -s "$PWD/outer" `+t.TempDir()+`/in; wc `+filepath.Dir(t.TempDir())+`/*/in
		du sized; ls absent 2>/dev/null || true
		./tool; mv moved there; cksum "/proc/self/cwd/by proc"
		grep -r content deep; cat node_modules/x/index.js; tee made </dev/null; mkdir fresh`)
	for name, want := range map[string]struct {
		program string
		use     Use
	}{
		"plain": {"cat", Use{Opens: 1}}, "a/up": {"head", Use{Opens: 1}}, "alias": {"tail", Use{}}, "b/linked": {"tail", Use{Opens: 1}},
		"outer": {"wc", Use{Opens: 1}}, "sized": {"du", Use{}}, "absent": {"ls", Use{}}, "tool": {"tool", Use{Opens: 1}},
		"moved": {"mv", Use{1, true}}, "there": {"mv", Use{0, true}}, "by proc": {"cksum", Use{Opens: 1}},
		"deep/er/walked": {"grep", Use{Opens: 1}}, "made": {"tee", Use{1, true}}, "fresh": {"mkdir", Use{}},
		"node_modules/x/index.js": {}, "unread": {},
	} {
		if program, use := userOf(processes, name); program != want.program || use != want.use {
			t.Errorf("%s: used by %q as %+v, want %+v", name, program, use, want)
		}
	}
	if slices.ContainsFunc(processes, func(p Process) bool { return p.Blind }) {
		t.Errorf("a process is blind: %+v", processes)
	}
}

func TestAKnownProgramIsWatchedOnlyBelowAnother(t *testing.T) {
	processes := watched(t, files(t, "direct", "wrapped", "below"), `sort direct; nice sort wrapped; nice sh -c 'sort below; true'`)
	for name, want := range map[string]string{"direct": "", "wrapped": "", "below": "sort"} {
		if program, _ := userOf(processes, name); program != want {
			t.Errorf("%s: used by %q, want %q", name, program, want)
		}
	}
}

func TestWatchKnowsWhoStartedWhom(t *testing.T) {
	dir := files(t, "sub/file")
	processes := watched(t, dir, `cd sub && env -i /usr/bin/timeout 60 /bin/sh -c '(/bin/cat file; true); true'`)
	var line []string
	for i := slices.IndexFunc(processes, func(p Process) bool { return p.Uses["sub/file"].Opens > 0 }); i > 0; i = processes[i].Parent {
		line = append(line, filepath.Base(processes[i].Program)+" in "+filepath.Base(processes[i].Dir))
	}
	if want := []string{"cat in sub", "sh in sub", "timeout in sub", "env in sub", "sh in " + filepath.Base(dir)}; !slices.Equal(line, want) {
		t.Errorf("got %q, want %q", line, want)
	}
}

func TestAProcessThatHasAServerReadForItIsBlind(t *testing.T) {
	dir, err := os.MkdirTemp("", "") // A socket's path must be short.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	for name, blind := range map[string]bool{"docker.sock": true, "database.sock": false} {
		server, err := net.Listen("unix", filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		processes := watched(t, dir, "SANDBOX_TEST_ROLE=client "+self(t)+" "+filepath.Join(dir, name))
		if got := slices.ContainsFunc(processes, func(p Process) bool { return p.Blind }); got != blind {
			t.Errorf("%s: blind is %t", name, got)
		}
		_ = server.Close()
	}
}

func TestBelowAnotherWatcherACommandRunsUnwatched(t *testing.T) {
	dir := files(t, "file")
	processes := watched(t, dir, `test "$(SANDBOX_TEST_ROLE=watcher `+self(t)+` ./file)" = "content
0 processes"`)
	if program, _ := userOf(processes, "file"); program != "file" {
		t.Errorf("the outer watcher saw %q read the file", program)
	}
}
