//go:build !linux

package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"syscall"
)

// Available reports whether files can be contained on this system.
func Available() bool { return false }

// mayWrite is false because no refusal here can be ours.
func mayWrite(string) bool { return false }

// launch runs j uncontained. With no supervisor, a process that leaves its
// group lives on, and so does the command if we are killed.
func launch(ctx context.Context, j job, s *streams) (Result, error) {
	cmd := &exec.Cmd{
		Path: j.program, Args: j.args, Dir: j.dir, Env: j.env,
		Stdin: s.stdin, Stdout: s.stdout, Stderr: s.stderr,
		SysProcAttr: groupAttr(),
	}
	if err := cmd.Start(); err != nil {
		return Result{Exit: cannotStart(s.stderr, j.program, err)}, nil
	}
	ended := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		endGroup(cmd.Process, true)
		close(ended)
	})
	waitErr := cmd.Wait()
	var err error
	if stop() {
		endGroup(cmd.Process, false)
	} else {
		<-ended
		err = context.Cause(ctx)
	}
	state := cmd.ProcessState
	if state == nil {
		return Result{Exit: exitNotStarted}, fmt.Errorf("wait for %s: %w", j.args[0], waitErr)
	}
	return Result{Exit: exitStatus(state.Sys().(syscall.WaitStatus)), CPU: state.UserTime() + state.SystemTime()}, err
}
