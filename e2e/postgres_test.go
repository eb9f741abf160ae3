//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	osuser "os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"surety/e2e/product"
	"surety/internal/disk"
	"surety/internal/event"
)

// postgres starts a server on loopback for the length of the test, and returns its URL.
func postgres(t *testing.T) string {
	t.Helper()
	product.Need(t, "initdb", "pg_ctl", "psql")
	dir, err := os.MkdirTemp("", "surety-pg-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	attr := &syscall.SysProcAttr{}
	if nobody, err := osuser.Lookup("nobody"); err == nil && os.Geteuid() == 0 { // PostgreSQL refuses to run as root.
		id, _ := strconv.Atoi(nobody.Uid)
		attr.Credential = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
		if err := os.Chown(dir, id, id); err != nil {
			t.Fatal(err)
		}
	}
	run := func(program string, args ...string) {
		path, _ := exec.LookPath(program)
		cmd := exec.Command(disk.Real(path), args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"PGDATA=" + filepath.Join(dir, "data"), "LC_ALL=C"}, attr
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	run("initdb", "--no-sync", "-A", "trust", "-U", "shop")
	run("pg_ctl", "start", "-w", "-l", "log", "-o", fmt.Sprintf("-h 127.0.0.1 -p %d -k '' -F", port))
	t.Cleanup(func() { run("pg_ctl", "stop", "-m", "immediate") })
	return fmt.Sprintf("postgres://shop:hunter2@127.0.0.1:%d/postgres", port)
}

func TestTwoProcessesVerifyOnOneDatabase(t *testing.T) {
	t.Parallel()
	url, u := postgres(t), newUser(t, "shop")
	u.sh("echo DATABASE_URL=" + url + " >.env.test && surety init")
	// The second work tree has a bug, so each process must reach a verdict of its own.
	u.sh("git worktree add -q ../other && cp .env.test ../other && sed -i.bak 's/cents > 0/cents <> 0/' ../other/schema.sql && rm ../other/*.bak")

	var outs [2]bytes.Buffer
	cmds := []*exec.Cmd{u.command("surety verify --json"), u.command("cd ../other && surety verify --json")}
	for i, cmd := range cmds {
		cmd.Stdout = &outs[i]
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
	}
	for i, want := range []struct {
		exit   int
		status event.Status
		failed string
	}{{0, event.Pass, ""}, {3, event.Fail, "refuses a refund"}} {
		_ = cmds[i].Wait() // The exit status is looked at below.
		c := decode[event.Verdict](t, outs[i].Bytes()).Checks[0]
		if cmds[i].ProcessState.ExitCode() != want.exit || c.Status != want.status || strings.Join(append(c.Failed, c.Flaky...), ",") != want.failed {
			t.Errorf("process %d: %s", i, &outs[i])
		}
	}
	if log := u.sh("surety log --json"); bytes.Contains(log, []byte("hunter2")) || !bytes.Contains(log, []byte(`".env.test": "`)) {
		t.Errorf("receipts must hash the carried file and not quote it:\n%s", log)
	}
}
