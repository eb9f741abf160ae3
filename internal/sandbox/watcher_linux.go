package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// maxUses bounds a watcher's memory. Past it, processes are blind.
const maxUses = 2_000_000

// A watcher notes which paths the processes of one command name.
type watcher struct {
	Watch
	mu     sync.Mutex
	family family
	calls  map[uint32]call
	uses   int
	buffer [unix.PathMax]byte
}

// watch starts watching what this thread starts. Its watcher is nil if it cannot.
func watch(what Watch) (w *watcher, started func()) {
	if what.Root == "" {
		return nil, func() {}
	}
	w = &watcher{Watch: what, family: newFamily(), calls: map[uint32]call{}}
	for _, c := range watchedCalls() {
		w.calls[c.number] = c
	}
	started, ok := listen(w.handle)
	if !ok {
		return nil, started
	}
	return w, started
}

// findings is what the supervisor passes on.
func (w *watcher) findings() []byte {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return formatProcesses(w.family.processes)
}

func (w *watcher) handle(n *notice) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := thread(n.thread)
	m := w.family.memberOf(t)
	if m == nil {
		return
	}
	p := w.family.processes[m.process]
	var err error
	switch c := w.calls[n.number]; {
	case m.known && c.deed != executes && n.arch == auditArch:
	case n.arch != auditArch || c.deed == remounts || w.uses > maxUses:
		p.Blind = true
	case c.deed == connects:
		address, _ := t.read(n.argument[1], w.buffer[:min(n.argument[2], unix.SizeofSockaddrUnix)]) // A bad one connects to nothing.
		p.Blind = p.Blind || readsForOthers(address)
	case c.deed == setsUpRing:
		p.Blind = p.Blind || !w.ringOnlyPolls(t, n)
	default:
		err = w.notePath(t, m, c, n)
	}
	// A thread that is gone, or that gave a bad address or descriptor, reads nothing.
	if err != nil && !errors.Is(err, unix.ESRCH) && !errors.Is(err, unix.EFAULT) && !errors.Is(err, unix.ENOENT) {
		p.Blind = true
	}
}

// readsForOthers reports whether a socket is that of a server which is given
// paths and reads them itself.
func readsForOthers(address []byte) bool {
	return len(address) > 2 && binary.NativeEndian.Uint16(address) == unix.AF_UNIX &&
		slices.ContainsFunc([]string{"docker", "podman", "containerd", "buildkit", "watchman"}, func(name string) bool {
			return bytes.Contains(address, []byte(name))
		})
}

// ringOnlyPolls reports whether an io_uring is the one that Node.js makes to
// wait for events. Through any other, files can be opened unseen.
func (w *watcher) ringOnlyPolls(t thread, n *notice) bool {
	const flagsAt, withKernelThread = 8, 1 << 1
	params, _ := t.read(n.argument[1], w.buffer[:flagsAt+4]) // Both errors show in what follows.
	program, _ := os.Readlink(t.path("exe"))
	return len(params) == flagsAt+4 && binary.NativeEndian.Uint32(params[flagsAt:])&withKernelThread == 0 && filepath.Base(program) == "node"
}

func (w *watcher) notePath(t thread, m *member, c call, n *notice) error {
	name, err := w.pathAt(t, n, c, c.path)
	if err != nil {
		return err
	}
	use, flags := Use{}, n.argument[c.path+1]
	switch c.deed {
	case opensHow:
		how, err := t.read(flags, w.buffer[:8])
		if len(how) < 8 {
			return err
		}
		flags = binary.NativeEndian.Uint64(how)
		fallthrough
	case opens:
		if use.Written = flags&(unix.O_WRONLY|unix.O_RDWR|unix.O_CREAT) != 0; flags&unix.O_PATH == 0 {
			use.Opens = 1
		}
	case writes:
		// What is renamed can be read under its new name.
		w.note(m, t, name, Use{Opens: 1, Written: true})
		if name, err = w.pathAt(t, n, c, 2*c.path+1); err != nil {
			return err
		}
		use.Written = true
	case executes:
		dir, err := os.Readlink(t.path("cwd"))
		if err != nil {
			return err
		}
		w.family.start(m, name, dir, w.Known)
	}
	w.note(m, t, name, use)
	return nil
}

// pathAt returns the path in an argument, made absolute.
func (w *watcher) pathAt(t thread, n *notice, c call, index int) (string, error) {
	name, err := t.readString(n.argument[index], w.buffer[:])
	if err != nil || strings.HasPrefix(name, "/") {
		return name, err
	}
	fd := int32(unix.AT_FDCWD)
	if c.path > 0 {
		fd = int32(n.argument[index-1])
	}
	dir, err := t.folder(fd)
	return dir + "/" + name, err
}

func (w *watcher) note(m *member, t thread, path string, use Use) {
	links, end := t.resolve(path)
	for _, link := range links {
		w.add(m, link, Use{})
	}
	w.add(m, end, use)
}

func (w *watcher) add(m *member, path string, use Use) {
	name, below := strings.CutPrefix(path, w.Root+"/")
	if path == w.Root {
		name = "."
	} else if !below {
		return
	}
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(w.Skip, part) {
			return
		}
	}
	uses := w.family.processes[m.process].Uses
	old, known := uses[name]
	if uses[name] = (Use{old.Opens + use.Opens, old.Written || use.Written}); !known {
		w.uses++
	}
}
