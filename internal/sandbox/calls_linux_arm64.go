package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

func archCalls() []call {
	return []call{{unix.SYS_FSTATAT, looksUp, 1, 3}, {unix.SYS_RENAMEAT, writes, 1, 0}}
}
