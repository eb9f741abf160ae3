package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// split parts the zones that Landlock expresses well from those that need
// mounts: each hidden zone inside a writable one, and all zones inside it.
func (zs zones) split() (plain, covered zones) {
	for _, z := range zs {
		if z.access == hidden && plain.at(z.path) == writable ||
			slices.ContainsFunc(covered, func(c zone) bool { return c.holds(z.path) }) {
			covered = append(covered, z)
		} else {
			plain = append(plain, z)
		}
	}
	return plain, covered
}

// cover mounts something empty over each hidden zone, and mounts the other
// zones back into that. It must run in a mount namespace of its own. Landlock
// later keeps the command from undoing it.
func cover(zs zones) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("detach mounts: %w", err)
	}
	// Take hold of everything first, since the covers put it out of reach.
	layers := make([]layer, len(zs))
	for i, z := range zs {
		var err error
		if layers[i], err = newLayer(z); err != nil {
			return fmt.Errorf("prepare a mount for %s: %w", z.path, err)
		}
	}
	for _, l := range layers {
		if err := l.attach(); err != nil {
			return fmt.Errorf("mount %s: %w", l.path, err)
		}
	}
	// Seal last, since attaching makes mount points inside the covers.
	for _, l := range layers {
		if err := l.seal(); err != nil {
			return fmt.Errorf("seal %s: %w", l.path, err)
		}
	}
	return nil
}

// A layer is the mount for one zone.
type layer struct {
	zone
	fd  int
	dir bool
}

func newLayer(z zone) (layer, error) {
	info, err := os.Stat(z.path)
	if err != nil {
		return layer{}, err
	}
	l := layer{zone: z, dir: info.IsDir()}
	const clone = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE
	switch {
	case z.access != hidden:
		l.fd, err = unix.OpenTree(unix.AT_FDCWD, z.path, clone)
	case l.dir:
		l.fd, err = emptyFolder()
	default:
		// Once sealed, a device is a file that not even root can open.
		l.fd, err = unix.OpenTree(unix.AT_FDCWD, os.DevNull, clone)
	}
	return l, err
}

func emptyFolder() (int, error) {
	fs, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(fs) }()
	if err := unix.FsconfigCreate(fs); err != nil {
		return 0, err
	}
	return unix.Fsmount(fs, unix.FSMOUNT_CLOEXEC, 0)
}

func (l layer) attach() error {
	if _, err := os.Stat(l.path); err != nil { // It lies in a cover.
		if err = os.MkdirAll(filepath.Dir(l.path), 0o755); err == nil && l.dir {
			err = os.Mkdir(l.path, 0o755)
		} else if err == nil {
			err = os.WriteFile(l.path, nil, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return unix.MoveMount(l.fd, "", unix.AT_FDCWD, l.path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func (l layer) seal() error {
	if l.access == writable {
		return nil
	}
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NODEV}
	return unix.MountSetattr(l.fd, "", unix.AT_EMPTY_PATH, &attr)
}

// raiseLoopback brings up the one interface of a new network namespace.
func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo)
}
