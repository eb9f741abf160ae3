package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

// A thread is the id of one that waits in a watched call.
type thread int

func (t thread) path(name string) string { return "/proc/" + strconv.Itoa(int(t)) + "/" + name }

// read fills as much of buffer as the thread has at address.
func (t thread) read(address uint64, buffer []byte) ([]byte, error) {
	if len(buffer) == 0 {
		return nil, nil
	}
	local := unix.Iovec{Base: &buffer[0]}
	local.SetLen(len(buffer))
	n, err := unix.ProcessVMReadv(int(t), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0)
	return buffer[:max(n, 0)], err
}

// readString reads in pieces that cross no page, since the next may not exist.
func (t thread) readString(address uint64, buffer []byte) (string, error) {
	const piece = 512
	for have := 0; have < len(buffer); {
		at := address + uint64(have)
		got, err := t.read(at, buffer[have:min(have+piece-int(at%piece), len(buffer))])
		if err != nil {
			return "", err
		}
		if end := bytes.IndexByte(got, 0); end >= 0 {
			return string(buffer[:have+end]), nil
		}
		have += len(got)
	}
	return "", unix.EFAULT // The call will find it too long.
}

// folder returns the path of a descriptor, or of the working folder.
func (t thread) folder(fd int32) (string, error) {
	if fd == unix.AT_FDCWD {
		return os.Readlink(t.path("cwd"))
	}
	return os.Readlink(t.path("fd/" + strconv.Itoa(int(fd))))
}

// resolve returns the links that the thread passes on an absolute path, and
// where it ends, or would if all were there.
func (t thread) resolve(path string) (links []string, end string) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err == nil {
		_ = unix.Close(fd)
	}
	if err == nil || os.IsNotExist(err) {
		return nil, filepath.Clean(path)
	}
	end = "/"
	for path != "" && len(links) < maxLinks {
		var part string
		part, path, _ = strings.Cut(path, "/")
		next := filepath.Join(end, part)
		if next == "/proc/self" || next == "/proc/thread-self" {
			next = filepath.Clean(t.path(""))
		}
		target, err := os.Readlink(next)
		if err != nil {
			end = next
			continue
		}
		if links, path = append(links, next), target+"/"+path; filepath.IsAbs(target) {
			end = "/"
		}
	}
	return links, end
}
