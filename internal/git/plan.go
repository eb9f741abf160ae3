package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A plan is what turns a copy of the user's index into what is on disk.
type plan struct {
	repo      *Repo
	large     *largeFiles
	sparse    *bool
	folders   map[string]bool
	decided   map[string]bool // submodules whose commit is settled
	idLen     int
	set       []Entry  // entries to put in or take out first
	read      []string // files to read then
	conflicts []string
}

// scan compares index with the disk. Git would look for edited files and for
// new ones in turn, on one core, so each search gets a process of its own.
func (p *plan) scan(ctx context.Context, index string) error {
	list := func(flags ...string) ([]string, error) {
		out, err := p.repo.run(ctx, call{index: index}, append([]string{"ls-files", "-z", "-v"}, flags...)...)
		return records(out), err
	}
	var modified []string
	var group errgroup.Group
	group.Go(func() (err error) {
		modified, err = list("--modified")
		return err
	})
	all, err := list("--stage", "--cached", "--others", "--exclude-standard")
	for _, record := range all {
		if err == nil {
			err = p.add(ctx, record)
		}
	}
	if err := cmp.Or(err, group.Wait()); err != nil {
		return err
	}
	for _, record := range modified {
		// An entry with another tag has a mark, by which it has been taken already.
		if name, ok := strings.CutPrefix(record, "C "); ok && !p.decided[name] {
			p.fromDisk(name)
		}
	}
	return nil
}

// add takes one record of git ls-files -v: a tag, then the entry.
func (p *plan) add(ctx context.Context, record string) error {
	tag, rest := record[0], record[2:]
	if tag == '?' {
		// A folder here is another repository, which no clone of this one would have.
		if !strings.HasSuffix(rest, "/") {
			p.fromDisk(rest)
		}
		return nil
	}
	meta, name, _ := strings.Cut(rest, "\t")
	mode, meta, _ := strings.Cut(meta, " ")
	id, _, _ := strings.Cut(meta, " ")
	p.idLen = len(id)
	e := Entry{name, mode, id}
	switch {
	case mode == ModeSubmodule:
		return p.submodule(ctx, tag, e)
	case tag == 'H':
		if p.isFolder(path.Dir(name)) { // Git finds the file through a link too.
			return nil
		}
	case tag == 'M':
		if p.onDisk(name) && hasConflictMarkers(filepath.Join(p.repo.Root, name)) {
			p.conflicts = append(p.conflicts, name)
		}
	case tag == 'S' || tag == 's':
		if left, err := p.leftOut(ctx, name); left || err != nil {
			return err
		}
		fallthrough
	default:
		// Git was told not to look at this file. A new entry has no such mark.
		p.set = append(p.set, e)
	}
	p.fromDisk(name)
	return nil
}

// leftOut reports whether name is absent only because the checkout is sparse.
func (p *plan) leftOut(ctx context.Context, name string) (bool, error) {
	if p.sparse == nil {
		value, err := p.repo.maybe(ctx, "config", "--type=bool", "--get", "core.sparseCheckout")
		if err != nil {
			return false, err
		}
		p.sparse = new(value == "true")
	}
	return *p.sparse && !p.onDisk(name), nil
}

func (p *plan) fromDisk(name string) {
	if !p.onDisk(name) {
		if p.idLen > 0 { // Else it is an untracked file that has just vanished.
			p.set = append(p.set, Entry{Path: name})
		}
	} else if e, ok := p.large.lookUp(p.repo.Root, name); ok {
		p.set = append(p.set, e)
	} else {
		p.read = append(p.read, name)
	}
}

// onDisk reports whether name is a file or link, reached through real folders.
func (p *plan) onDisk(name string) bool {
	info, err := os.Lstat(filepath.Join(p.repo.Root, name))
	if errors.Is(err, fs.ErrPermission) {
		return true // Not a deletion: let git say that it cannot be read.
	}
	if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return false
	}
	return p.isFolder(path.Dir(name))
}

// isFolder reports whether dir is a folder with no link on the way to it.
func (p *plan) isFolder(dir string) bool {
	is, known := p.folders[dir]
	if !known {
		info, err := os.Lstat(filepath.Join(p.repo.Root, dir))
		is = err == nil && info.IsDir() && p.isFolder(path.Dir(dir))
		p.folders[dir] = is
	}
	return is
}

func (p *plan) submodule(ctx context.Context, tag byte, e Entry) error {
	sub := p.repo.submodule(e.Path)
	if sub == nil {
		if tag == 'M' { // Nothing on disk says which side to take.
			p.set, p.conflicts, p.decided[e.Path] = append(p.set, e), append(p.conflicts, e.Path), true
		}
		return nil
	}
	p.decided[e.Path] = true
	s, err := sub.Snapshot(ctx)
	if err != nil {
		return fmt.Errorf("submodule %s: %w", e.Path, err)
	}
	if e.ID, err = sub.commitOf(ctx, s.Tree); err != nil {
		return fmt.Errorf("submodule %s: %w", e.Path, err)
	}
	p.set = append(p.set, e)
	return nil
}

func hasConflictMarkers(path string) bool {
	data, _ := os.ReadFile(path) // An unreadable file fails the snapshot anyway.
	data = append([]byte("\n"), data...)
	return bytes.Contains(data, []byte("\n<<<<<<< ")) && bytes.Contains(data, []byte("\n>>>>>>> "))
}
