package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Listing a folder is left out, and so is allowed everywhere.
const (
	readRights = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	fileRights = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	allRights  = fileRights | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// Available reports whether files can be contained on this system. That takes
// Linux 5.19, before which Landlock forbids moving a file between folders.
// Before 6.2 it cannot stop truncate(2).
func Available() bool { return landlockVersion() >= 2 }

func landlockVersion() int {
	v, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(v)
}

// A ruleset is a Landlock ruleset being filled.
type ruleset struct {
	fd      uintptr
	handled uint64
	hidden  map[string]bool
	leads   map[string][]string // for each folder above a hidden path, its entries that lead there
}

// restrict confines this thread, and all that it starts, to zs.
func restrict(zs zones) error {
	rs := ruleset{handled: allRights, hidden: map[string]bool{}, leads: map[string][]string{}}
	if landlockVersion() < 3 {
		rs.handled &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: rs.handled}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	rs.fd = fd // It closes on exec.
	for _, z := range zs {
		if z.access == hidden {
			rs.hidden[z.path] = true
			for p := z.path; p != "/"; p = filepath.Dir(p) {
				rs.leads[filepath.Dir(p)] = append(rs.leads[filepath.Dir(p)], filepath.Base(p))
			}
		}
	}
	for _, z := range zs {
		rights := uint64(readRights)
		if z.access == writable {
			rights = rs.handled
		}
		if err := rs.grant(z.path, rights); err != nil {
			return err
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rs.fd, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// grant allows rights on path and all below it that is not hidden. A rule
// cannot have exceptions, so above a hidden path it goes entry by entry.
func (rs ruleset) grant(path string, rights uint64) error {
	if rs.hidden[path] {
		return nil
	}
	names, above := rs.leads[path]
	if !above {
		return rs.allow(path, rights)
	}
	// The leads alone must do for a folder that can be entered but not listed.
	if dir, err := os.Open(path); err == nil {
		listed, _ := dir.Readdirnames(-1)
		_ = dir.Close()
		names = append(listed, names...)
	}
	seen := map[string]bool{}
	for _, name := range names {
		if !seen[name] {
			seen[name] = true
			if err := rs.grant(filepath.Join(path, name), rights); err != nil {
				return err
			}
		}
	}
	return nil
}

// allow adds one rule. It follows no link, as that may lead into a hidden path;
// the place that a link leads to has rules of its own.
func (rs ruleset) allow(path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM) {
		return fmt.Errorf("open %s: %w", path, err)
	} else if fd < 0 {
		return nil // Gone meanwhile, or out of the user's reach anyway.
	}
	defer func() { _ = unix.Close(fd) }()
	errno := rs.add(fd, rights)
	if errno == unix.EINVAL { // Not a folder.
		errno = rs.add(fd, rights&fileRights)
	}
	// EBADFD is a kernel object with a name, which Landlock never restricts.
	if errno != 0 && errno != unix.EBADFD {
		return fmt.Errorf("allow %s: %w", path, errno)
	}
	return nil
}

func (rs ruleset) add(fd int, rights uint64) unix.Errno {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, rs.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	return errno
}

// mayWrite reports whether ordinary permissions let this user write path.
func mayWrite(path string) bool { return unix.Access(path, unix.W_OK) == nil }
