package units

import (
	"path"
	"slices"
	"strings"

	"surety/internal/git"
)

// A Tree is the files of a git tree that a check may depend on.
type Tree struct {
	names    []string
	entries  map[string]git.Entry
	children map[string][]string
	whole    string
}

// NewTree returns the tree of entries.
func NewTree(entries []git.Entry) *Tree {
	t := &Tree{entries: make(map[string]git.Entry, len(entries)), children: map[string][]string{".": nil}}
	for _, e := range entries {
		t.names, t.entries[e.Path] = append(t.names, e.Path), e
		for name, known := e.Path, false; !known; name = path.Dir(name) {
			dir := path.Dir(name)
			_, known = t.children[dir]
			t.children[dir] = append(t.children[dir], name)
		}
	}
	slices.Sort(t.names)
	return t
}

// Under returns the files in and below dir.
func (t *Tree) Under(dir string) []string {
	if dir == "" || dir == "." {
		return t.names
	}
	from, _ := slices.BinarySearch(t.names, dir+"/")
	to, _ := slices.BinarySearch(t.names, dir+"0") // the character after "/"
	return t.names[from:to:to]
}

// ID differs when the file name does, or the submodule or link that leads to it. All
// folders have one id, and what is absent has none.
func (t *Tree) ID(name string) string {
	if t.isFolder(name) {
		return "folder"
	}
	e, _ := owner(t.entries, name)
	if e.Path != name && e.Mode != git.ModeSubmodule && e.Mode != git.ModeSymlink {
		return ""
	}
	return e.Mode + e.ID[:min(len(e.ID), 24)]
}

func (t *Tree) isFolder(name string) bool {
	_, ok := t.children[name]
	return ok
}

// digest covers files as a program that follows links would read them.
func (t *Tree) digest(files []string) string {
	parts := make([]string, 0, 2*len(files))
	for _, name := range files {
		id := t.ID(name)
		if strings.HasPrefix(id, git.ModeSymlink) {
			id = t.everything()
		}
		parts = append(parts, name, id)
	}
	return sum(parts...)
}

func (t *Tree) everything() string {
	if t.whole == "" {
		t.whole = t.digestIf(t.names, func(string) bool { return true })
	}
	return t.whole
}

func (t *Tree) digestIf(names []string, counts func(name string) bool) string {
	var parts []string
	for _, name := range names {
		if counts(name) {
			parts = append(parts, name, t.ID(name))
		}
	}
	return sum(parts...)
}

// listing covers the names in a folder, and which of them are folders.
func (t *Tree) listing(dir string, counts func(name string) bool) string {
	var names []string
	for _, name := range t.children[dir] {
		if t.isFolder(name) {
			names = append(names, name+"/")
		} else if counts(name) {
			names = append(names, name)
		}
	}
	return sum(append(names, t.ID(dir))...)
}

// Changes lists the files that differ between two trees.
func (t *Tree) Changes(old *Tree) []string {
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.names, old.names))))
	return slices.DeleteFunc(names, func(name string) bool { return t.entries[name] == old.entries[name] })
}
