package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// TestMain lets the test binary play other programs.
func TestMain(m *testing.M) {
	var err error
	switch role, arg := os.Getenv("SANDBOX_TEST_ROLE"), os.Args[len(os.Args)-1]; role {
	case "":
		os.Exit(m.Run())
	case "caller":
		c := script("", arg)
		c.Stdout = os.Stdout
		_, err = Run(context.Background(), c)
	case "watcher":
		c := script("", arg)
		c.Stdout, c.Watch.Root = os.Stdout, "/tmp"
		var res Result
		res, err = Run(context.Background(), c)
		fmt.Println(len(res.Processes), "processes")
	case "client":
		_, err = net.Dial("unix", arg)
	case "leader":
		if _, err = unix.Setsid(); err == nil {
			err = unix.Exec("/bin/sh", []string{"sh", "-c", arg}, nil)
		}
	case "dialer":
		var own net.Listener
		if own, err = net.Listen("tcp", "127.0.0.1:0"); err == nil {
			_, errOwn := net.Dial("tcp", own.Addr().String())
			_, errOuter := net.Dial("tcp", arg)
			fmt.Printf("own:%t outer:%t\n", errOwn == nil, errOuter == nil)
		}
	}
	if err != nil {
		fmt.Println(err)
		unix.Exit(1)
	}
	unix.Exit(0)
}

func self(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// strays is a script that leaves processes behind, and prints their ids once
// all run: a background job, and an orphan in a session of its own that has no
// environment and ignores SIGTERM, as does its child.
func strays(t *testing.T) string {
	return `sleep 300 & a=$!
		b=$(SANDBOX_TEST_ROLE=leader '` + self(t) + `' 'trap "" TERM; sleep 300 >&2 & echo $$ $!; exec >&2; wait' &)
		echo $a $b;`
}

// living returns those of the three strays that still exist.
func living(t *testing.T, ids string) (alive []int) {
	t.Helper()
	if len(strings.Fields(ids)) != 3 {
		t.Fatalf("want three process ids, got %q", ids)
	}
	for id := range strings.FieldsSeq(ids) {
		if pid, _ := strconv.Atoi(id); exists("/proc/" + id) {
			alive = append(alive, pid)
		}
	}
	return alive
}

func TestNothingOutlivesTheCommand(t *testing.T) {
	t.Parallel()
	bystander := exec.Command("sleep", "300")
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	res, ids := output(t, script(files(t), strays(t)+"exit 3"))
	if alive := living(t, ids); alive != nil || res.Exit != 3 {
		t.Errorf("exit %d, and %v live on", res.Exit, alive)
	}
	_ = bystander.Process.Signal(unix.SIGUSR1)
	if err := bystander.Wait(); err == nil || !strings.Contains(err.Error(), "user defined") {
		t.Errorf("something else ended a bystander: %v", err)
	}
}

func TestNothingOutlivesItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	var ids strings.Builder
	c := script(files(t), "trap '' TERM;"+strays(t)+"sleep 300")
	c.Rules = &Rules{}
	c.Stdout = writerFunc(func(p []byte) (int, error) { cancel(); return ids.Write(p) })
	res, err := Run(ctx, c)
	if alive := living(t, ids.String()); alive != nil || res.Exit != 137 || !errors.Is(err, context.Canceled) {
		t.Errorf("exit %d, %v, and %v live on", res.Exit, err, alive)
	}
}

func TestNothingOutlivesAKilledCaller(t *testing.T) {
	t.Parallel()
	caller := exec.Command(self(t), strays(t)+"sleep 300")
	caller.Env = append(os.Environ(), "SANDBOX_TEST_ROLE=caller")
	out, err := caller.StdoutPipe()
	if err != nil || caller.Start() != nil {
		t.Fatal("cannot start the caller", err)
	}
	line := make([]byte, 100)
	n, _ := io.ReadAtLeast(out, line, 1)
	ids := string(line[:n])
	before := living(t, ids)
	_ = caller.Process.Kill()
	if _ = caller.Wait(); len(before) != 3 {
		t.Fatalf("of %s only %v ever lived", ids, before)
	}
	for deadline := time.Now().Add(time.Minute); living(t, ids) != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%v live on", living(t, ids))
		}
	}
}

func TestAScriptMaySignalItsOwnGroup(t *testing.T) {
	if res, out := output(t, script(files(t), "trap '' USR1; kill -USR1 0; exit 6")); res.Exit != 6 {
		t.Errorf("exit %d: %s", res.Exit, out)
	}
}

func TestCPUIncludesOrphans(t *testing.T) {
	t.Parallel()
	// The orphan spins until the kernel has charged it 200 ms.
	spin := `until read _ _ _ _ _ _ _ _ _ _ _ _ _ u s _ </proc/self/stat && [ $((u+s)) -ge 20 ]; do :; done`
	if res, out := output(t, script(files(t), "( ("+spin+") & ) | cat")); res.CPU < 200*time.Millisecond {
		t.Errorf("CPU %v: %s", res.CPU, out)
	}
}
