package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// Usable reports whether dir is this user's own and may hold programs. In a
// shared folder, someone else could have made it first.
func Usable(dir string) bool {
	var link unix.Stat_t
	var volume unix.Statfs_t
	return unix.Lstat(dir, &link) == nil && int(link.Uid) == os.Geteuid() && unix.Access(dir, unix.W_OK) == nil &&
		unix.Statfs(dir, &volume) == nil && volume.Flags&unix.ST_NOEXEC == 0
}
