//go:build unix && !linux

package sandbox

import (
	"os"
	"syscall"
	"time"
)

func groupAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// endGroup ends the process group that p leads or led.
func endGroup(p *os.Process, _ bool) {
	err := syscall.Kill(-p.Pid, syscall.SIGTERM)
	for deadline := time.Now().Add(grace); err == nil; err = syscall.Kill(-p.Pid, 0) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(-p.Pid, syscall.SIGKILL)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}
