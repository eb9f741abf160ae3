package sandbox

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func groupAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// endGroup ends p and the tree below it. Once p has exited its id may be
// another's, so what it left behind stays.
func endGroup(p *os.Process, running bool) {
	if running {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
		_ = p.Kill()
	}
}
