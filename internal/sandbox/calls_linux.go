package sandbox

import "golang.org/x/sys/unix"

// A deed is what a system call does, as far as a watcher cares.
type deed byte

const (
	looksUp deed = iota
	opens
	opensHow // its flags are in a struct
	writes
	executes
	connects
	setsUpRing
	remounts
)

// A call is a system call that is watched. Its path is the argument at that
// index, and is relative to the folder in the argument before, if there is one.
type call struct {
	number uint32
	deed   deed
	path   int
	// ofFD is the argument whose AT_EMPTY_PATH makes it a call on an open file.
	ofFD int
}

func watchedCalls() []call {
	return append(archCalls(),
		call{unix.SYS_OPENAT, opens, 1, 0},
		call{unix.SYS_OPENAT2, opensHow, 1, 0},
		call{unix.SYS_STATX, looksUp, 1, 2},
		call{unix.SYS_FACCESSAT, looksUp, 1, 0},
		call{unix.SYS_FACCESSAT2, looksUp, 1, 3},
		call{unix.SYS_READLINKAT, looksUp, 1, 0},
		call{unix.SYS_CHDIR, looksUp, 0, 0},
		call{unix.SYS_LINKAT, looksUp, 1, 0},
		call{unix.SYS_MKDIRAT, looksUp, 1, 0},
		call{unix.SYS_UNLINKAT, looksUp, 1, 0},
		call{unix.SYS_FCHMODAT, looksUp, 1, 0},
		call{unix.SYS_UTIMENSAT, looksUp, 1, 0},
		call{unix.SYS_SYMLINKAT, looksUp, 2, 0},
		call{unix.SYS_TRUNCATE, looksUp, 0, 0},
		call{unix.SYS_RENAMEAT2, writes, 1, 0},
		call{unix.SYS_EXECVE, executes, 0, 0},
		call{unix.SYS_EXECVEAT, executes, 1, 0},
		call{unix.SYS_CONNECT, connects, 0, 0},
		call{unix.SYS_IO_URING_SETUP, setsUpRing, 0, 0},
		call{unix.SYS_MOUNT, remounts, 0, 0},
		call{unix.SYS_MOVE_MOUNT, remounts, 0, 0},
		call{unix.SYS_CHROOT, remounts, 0, 0},
	)
}

// filter returns a seccomp program that hands the calls to a listener. So it
// does with every call of another architecture, whose numbers mean other things.
func filter(calls []call) []unix.SockFilter {
	const (
		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		ifEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		ifSet   = unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
		// Offsets in struct seccomp_data, on a little-endian machine.
		numberAt, archAt, argsAt = 0, 4, 16
	)
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	notify := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}
	program := []unix.SockFilter{{Code: load, K: archAt}, {Code: ifEqual, K: auditArch, Jt: 1}, notify, {Code: load, K: numberAt}}
	for _, c := range calls {
		then := []unix.SockFilter{notify}
		if c.ofFD > 0 {
			then = []unix.SockFilter{{Code: load, K: uint32(argsAt + 8*c.ofFD)}, {Code: ifSet, K: unix.AT_EMPTY_PATH, Jf: 1}, allow, notify}
		}
		program = append(append(program, unix.SockFilter{Code: ifEqual, K: c.number, Jf: uint8(len(then))}), then...)
	}
	return append(program, allow)
}
