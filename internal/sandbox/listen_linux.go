package sandbox

import (
	"runtime"
	"runtime/debug"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A notice is struct seccomp_notif: a thread that waits in a watched call.
type notice struct {
	id       uint64
	thread   uint32
	_        uint32
	number   uint32
	arch     uint32
	_        uint64
	argument [6]uint64
}

// A reply is struct seccomp_notif_resp.
type reply struct {
	id    uint64
	_     int64
	_     int32
	flags uint32
}

// listen has each watched call of what this thread starts wait for handle, and
// then go on unchanged. It reports false where seccomp will not: before Linux
// 5.19, and below another listener. Call started once the command runs.
func listen(handle func(*notice)) (started func(), ok bool) {
	if auditArch == 0 || unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != nil {
		return func() {}, false
	}
	// With this, the runtime makes no thread from the one that gets the filter.
	runtime.LockOSThread()
	// While it forks, this thread holds a processor and cannot be stopped, and its
	// child waits for the listener. So that needs another, and no collection.
	runtime.GOMAXPROCS(2)
	percent := debug.SetGCPercent(-1)
	started = func() { debug.SetGCPercent(percent) }

	code := filter(watchedCalls())
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return started, false
	}
	// Since Linux 6.6 the caller can hand its CPU straight to the listener.
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	go serve(fd, handle)
	return started, true
}

func serve(fd uintptr, handle func(*notice)) {
	var n notice
	var r reply
	for {
		n = notice{}
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n)))
		if errno == unix.EINTR || errno == unix.ENOENT { // The caller was interrupted, or is gone.
			continue
		} else if errno != 0 {
			// Watched calls now fail, which is better than waiting for ever.
			_ = unix.Close(int(fd))
			return
		}
		handle(&n)
		r = reply{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		for errno = unix.EINTR; errno == unix.EINTR; {
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&r)))
		}
	}
}
