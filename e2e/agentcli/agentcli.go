// Package agentcli runs real agent CLIs in tests, headless, against a scripted
// model. A CLI sees none of the user's environment, settings or keys and, where
// the test may make a network namespace, no network but its own loopback.
package agentcli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"surety/e2e/scripted"
)

// CLI is one agent with a home of its own, which lasts for the test, so that a
// later run can resume an earlier one's session.
type CLI struct {
	Home string

	program string
	args    []string
	env     func(modelURL string) []string
	read    func(*Result) error // Fills in what Result.Stream says.
}

// Job is one run of an agent.
type Job struct {
	Dir     string
	Prompt  string
	Model   *scripted.Server
	Env     []string      // NAME=VALUE, over a HOME, a TMPDIR and a PATH of system folders.
	Args    []string      // Added to the CLI's arguments.
	Timeout time.Duration // Three minutes if zero.
}

// Result is how a run ended.
type Result struct {
	Text     string // The final answer, or the error.
	Failed   bool   // The CLI says that the run ended in an error.
	Session  string
	Notices  []string // What hooks showed to the user, in order.
	Stream   string   // All of standard output.
	Isolated bool     // The run had its own network namespace.
}

// Run runs the job to its end. It fails the test if the CLI outlasts the
// timeout, gives no result, or asks the model for more than its script has.
func (c *CLI) Run(t testing.TB, job Job) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(job.Timeout, 3*time.Minute))
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, c.program, c.args...)
	cmd.Args = append(cmd.Args, job.Args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = job.Dir, strings.NewReader(job.Prompt), &stdout, &stderr
	cmd.Env = append([]string{"HOME=" + c.Home, "TMPDIR=" + t.TempDir(), "PATH=/usr/local/bin:/usr/bin:/bin"}, job.Env...)
	// Asked first, the CLI ends the commands that it started.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 5*time.Second

	isolated, err := isolate(func() error {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		server := &http.Server{Handler: job.Model}
		go func() { _ = server.Serve(listener) }() // It always returns an error, once closed.
		defer func() { _ = server.Close() }()
		cmd.Env = append(cmd.Env, c.env("http://"+listener.Addr().String())...)
		return cmd.Run()
	})
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = nil // The stream says how the run ended.
	}
	result := Result{Stream: stdout.String(), Isolated: isolated}
	if err := errors.Join(err, ctx.Err(), job.Model.Err(), c.read(&result)); err != nil {
		t.Fatalf("run %s: %v\nstdout:\n%s\nstderr:\n%s", filepath.Base(c.program), err, &stdout, &stderr)
	}
	return result
}

// find returns the first match of pattern among the npm packages that make
// installs, or skips the test. A CLI on PATH is of an unknown version.
func find(t testing.TB, name, pattern string) string {
	t.Helper()
	tools := os.Getenv("SURETY_TEST_TOOLS")
	if tools == "" {
		t.Skipf("%s is missing: SURETY_TEST_TOOLS is not set; make test installs it", name)
	}
	modules := filepath.Join(tools, "node", "node_modules")
	matches, _ := fs.Glob(os.DirFS(modules), pattern) // The patterns are well-formed.
	if len(matches) == 0 {
		t.Skipf("%s is missing from %s; make tools installs it", name, modules)
	}
	return filepath.Join(modules, matches[0])
}
