package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A family tells which Process each thread of a command belongs to.
type family struct {
	processes []*Process
	members   map[identity]*member
	// threads is forgotten before an id can have come round again.
	threads map[thread]*member
	since   time.Time
	self    int
}

// An identity is a process id with its start time, which no other shares.
type identity struct {
	pid     int
	started string
}

// A member is one process of the system, and the Process that it is now.
type member struct {
	process int
	known   bool
}

func newFamily() family {
	return family{
		processes: []*Process{{Uses: map[string]Use{}}},
		members:   map[identity]*member{}, threads: map[thread]*member{}, self: os.Getpid(),
	}
}

// memberOf is nil for a thread of the supervisor itself.
func (f *family) memberOf(t thread) *member {
	if now := time.Now(); now.Sub(f.since) > 500*time.Millisecond {
		clear(f.threads)
		f.since = now
	}
	m, known := f.threads[t]
	if !known {
		status, _ := os.ReadFile(t.path("status")) // With no id, it counts among the orphans.
		_, rest, _ := bytes.Cut(status, []byte("\nTgid:\t"))
		id, _, _ := bytes.Cut(rest, []byte("\n"))
		if pid, _ := strconv.Atoi(string(id)); pid != f.self {
			m = f.find(pid)
		}
		f.threads[t] = m
	}
	return m
}

// find takes a process that has not been seen for a fork of its parent.
func (f *family) find(pid int) *member {
	// After the name, which may hold anything, come the state, the parent and,
	// in 20th place, the start time.
	stat, _ := os.ReadFile(thread(pid).path("stat"))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if pid == f.self || len(fields) < 20 {
		return &member{}
	}
	id := identity{pid, fields[19]}
	if f.members[id] == nil {
		parent, _ := strconv.Atoi(fields[1])
		f.members[id] = new(*f.find(parent))
	}
	return f.members[id]
}

// start makes m a new Process.
func (f *family) start(m *member, program, dir string, known []string) {
	const shell = 1
	m.known = (m.known || m.process == shell) && slices.Contains(known, filepath.Base(program))
	f.processes = append(f.processes, &Process{Parent: m.process, Program: program, Dir: dir, Uses: map[string]Use{}})
	m.process = len(f.processes) - 1
}
