package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

func archCalls() []call {
	return []call{
		{unix.SYS_NEWFSTATAT, looksUp, 1, 3},
		{unix.SYS_OPEN, opens, 0, 0},
		{unix.SYS_STAT, looksUp, 0, 0},
		{unix.SYS_LSTAT, looksUp, 0, 0},
		{unix.SYS_ACCESS, looksUp, 0, 0},
		{unix.SYS_READLINK, looksUp, 0, 0},
		{unix.SYS_LINK, looksUp, 0, 0},
		{unix.SYS_MKDIR, looksUp, 0, 0},
		{unix.SYS_RMDIR, looksUp, 0, 0},
		{unix.SYS_UNLINK, looksUp, 0, 0},
		{unix.SYS_CHMOD, looksUp, 0, 0},
		{unix.SYS_RENAME, writes, 0, 0},
		{unix.SYS_RENAMEAT, writes, 1, 0},
	}
}
