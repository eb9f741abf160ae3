package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Snapshot is the work tree at one moment.
type Snapshot struct {
	// Tree holds what is on disk: tracked files, and untracked ones that are
	// not ignored. A submodule with uncommitted work points to a commit of it.
	Tree string
	// Conflicts lists the files of a merge that still hold conflict markers,
	// and its unmerged submodules that are not checked out.
	Conflicts []string
}

// Snapshot records the work tree in the private store.
func (r *Repo) Snapshot(ctx context.Context) (Snapshot, error) {
	large := r.loadLargeFiles()
	s, err := r.snapshot(ctx, large)
	if err != nil && ctx.Err() == nil && len(large.known) > 0 {
		clear(large.known) // git gc may have dropped a blob that we remembered.
		s, err = r.snapshot(ctx, large)
	}
	if err != nil {
		return Snapshot{}, fmt.Errorf("snapshot the work tree: %w", err)
	}
	return s, nil
}

func (r *Repo) snapshot(ctx context.Context, large *largeFiles) (Snapshot, error) {
	index, remove, err := r.tempIndex()
	if err != nil {
		return Snapshot{}, err
	}
	defer remove()
	if err := copyIndex(filepath.Join(r.GitDir, "index"), index); err != nil {
		return Snapshot{}, err
	}
	out, err := r.run(ctx, call{index: index}, "ls-files", "-z", "-v", "--stage", "--cached", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return Snapshot{}, err
	}
	p := plan{repo: r, large: large, folders: map[string]bool{".": true}}
	for _, record := range records(out) {
		if err := p.add(ctx, record); err != nil {
			return Snapshot{}, err
		}
	}
	if err := r.setEntries(ctx, index, p.idLen, p.set); err != nil {
		return Snapshot{}, err
	}
	if len(p.read) > 0 {
		if _, err := r.write(ctx, call{index: index, stdin: joinRecords(p.read)}, "update-index", "-z", "--add", "--remove", "--replace", "--stdin"); err != nil {
			return Snapshot{}, err
		}
	}
	tree, err := r.write(ctx, call{index: index}, "write-tree")
	if err != nil {
		return Snapshot{}, err
	}
	return Snapshot{tree, slices.Compact(p.conflicts)}, large.save(ctx, r, index)
}

// copyIndex keeps the file's time, by which git tells whether a file was
// edited too soon after it was staged for its own time to be trusted.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// A plan is what turns a copy of the user's index into what is on disk.
type plan struct {
	repo      *Repo
	large     *largeFiles
	sparse    *bool
	folders   map[string]bool
	idLen     int
	set       []Entry  // entries to put in or take out first
	read      []string // files to read then
	conflicts []string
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
	case tag != 'C':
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
		switch {
		case tag == 'M': // Nothing on disk says which side to take.
			p.set, p.conflicts = append(p.set, e), append(p.conflicts, e.Path)
		case tag == 'C' && !slices.Contains(p.conflicts, e.Path):
			p.fromDisk(e.Path)
		}
		return nil
	}
	if tag == 'C' {
		return nil // Already taken, as a cached entry.
	}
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

// submodule returns the repository checked out at path, or nil if there is
// none. It shares the private store.
func (r *Repo) submodule(path string) *Repo {
	l, ok := At(filepath.Join(r.Root, path))
	if !ok {
		return nil
	}
	return &Repo{l, r.store}
}

// commitOf returns HEAD if it has tree, and otherwise a child of HEAD that does.
func (r *Repo) commitOf(ctx context.Context, tree string) (string, error) {
	head, err := r.Head(ctx)
	if err != nil || head.Tree == tree && head.ID != "" {
		return head.ID, err
	}
	return r.commit(ctx, tree, head.ID)
}

func hasConflictMarkers(path string) bool {
	data, _ := os.ReadFile(path) // An unreadable file fails the snapshot anyway.
	data = append([]byte("\n"), data...)
	return bytes.Contains(data, []byte("\n<<<<<<< ")) && bytes.Contains(data, []byte("\n>>>>>>> "))
}

// Files lists the tracked and the untracked files of the work tree, and what
// is ignored. An ignored folder ends in a slash and is not entered.
func (r *Repo) Files(ctx context.Context) (files, ignored []string, err error) {
	out, err := r.run(ctx, call{}, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, nil, err
	}
	files = records(out)
	slices.Sort(files)
	out, err = r.run(ctx, call{}, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return slices.Compact(files), records(out), err
}

// Exclude makes git ignore path in this clone, unless it already does or the
// file is tracked. The file need not exist yet. It returns the line that it
// added to info/exclude.
func (r *Repo) Exclude(ctx context.Context, path string) (added string, err error) {
	if tracked, err := r.line(ctx, "ls-files", "--cached", "--", path); err != nil || tracked != "" {
		return "", err
	}
	// This command takes its paths literally, yet refuses to be told so.
	if _, err := r.run(ctx, call{env: []string{"GIT_LITERAL_PATHSPECS=0"}}, "check-ignore", "--quiet", "--no-index", "./"+path); !exitsWith(err, 1) {
		return "", err
	}
	file := filepath.Join(r.CommonDir, "info", "exclude")
	old, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	added = "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `).Replace(path) + "\n"
	if strings.Contains("\n"+string(old), "\n"+added) {
		return "", nil // A .gitignore overrules it.
	}
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		added = "\n" + added
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return "", err
	}
	return added, os.WriteFile(file, append(old, added...), 0o644)
}
