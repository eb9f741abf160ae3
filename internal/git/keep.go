package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"surety/internal/disk"
)

// looseLimit is the number of objects from which a pack is the cheaper home.
const looseLimit = 100

// Keep copies into the private store every object of tree that only the
// user's store has, so that the tree outlives any git gc there.
func (r *Repo) Keep(ctx context.Context, tree string) error {
	defer r.hold(ctx)(tree)
	last := r.lastKept()
	if last == tree {
		return nil
	}
	ids, err := r.objectsSince(ctx, last, tree)
	if err == nil {
		err = r.copyMissing(ctx, ids)
	}
	if err != nil {
		return fmt.Errorf("keep snapshot %.10s: %w", tree, err)
	}
	_ = disk.WriteCache(r.keptPath(), []byte(r.keptNote(tree))) // Without it, the next tree is gone through whole.
	return nil
}

// keptPath is the note on the tree that this work tree last kept. It lies in the
// store, so that it is deleted along with what it vouches for. Whatever removes
// single objects from the store has to remove these notes first.
func (r *Repo) keptPath() string { return filepath.Join(r.store, "info", "kept", "@"+r.Worktree()) }

// keptNote names a kept tree, and then the parts of the store that hold it.
func (r *Repo) keptNote(tree string) string {
	lines := []string{tree}
	if r.isLoose(tree) {
		lines = append(lines, tree[:2]+"/"+tree[2:])
	}
	for _, pattern := range []string{"??", "pack/pack-*"} {
		parts, _ := fs.Glob(os.DirFS(r.store), pattern) // The patterns are well formed.
		lines = append(lines, parts...)
	}
	return strings.Join(lines, "\n")
}

// lastKept returns a tree that the private store has whole, or "".
func (r *Repo) lastKept() string {
	note, _ := os.ReadFile(r.keptPath()) // Absent until a tree is kept.
	lines := strings.Split(string(note), "\n")
	if len(lines) < 2 || !isID(lines[0]) {
		return ""
	}
	for _, part := range lines[1:] {
		if _, err := os.Stat(filepath.Join(r.store, part)); err != nil {
			return ""
		}
	}
	return lines[0]
}

// isLoose reports whether the private store has the object in a file of its own.
func (r *Repo) isLoose(id string) bool {
	if !isID(id) {
		return false
	}
	_, err := os.Stat(filepath.Join(r.store, id[:2], id[2:]))
	return err == nil
}

// objectsSince lists the objects of tree that the private store may lack, given
// that it has the tree last.
func (r *Repo) objectsSince(ctx context.Context, last, tree string) ([]string, error) {
	if last != "" {
		if changes, err := r.diff(ctx, "-t", last, tree); err == nil {
			ids := []string{tree}
			for _, c := range changes {
				if c.New.Exists() && c.New.Mode != ModeSubmodule {
					ids = append(ids, c.New.ID)
				}
			}
			return slices.DeleteFunc(ids, r.isLoose), nil
		}
	}
	all, err := r.write(ctx, call{}, "rev-list", "--objects", "--no-object-names", tree)
	return strings.Fields(all), err
}

func (r *Repo) copyMissing(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	alone := call{alone: true, env: noFetch(), stdin: asLines(ids)}
	states, err := r.write(ctx, alone, "cat-file", "--batch-check=")
	if err != nil {
		return err
	}
	var missing []string
	for line := range strings.Lines(states) {
		if id, ok := strings.CutSuffix(strings.TrimSpace(line), " missing"); ok {
			missing = append(missing, id)
		}
	}
	list := call{stdin: asLines(missing)}
	switch {
	case len(missing) == 0:
		return nil
	case len(missing) >= looseLimit:
		_, err := r.write(ctx, list, "pack-objects", "-q", "--window=0", filepath.Join(r.store, "pack", "pack"))
		return err
	}
	if alone.stdin, err = r.run(ctx, list, "pack-objects", "-q", "--window=0", "--stdout"); err != nil {
		return err
	}
	_, err = r.write(ctx, alone, "unpack-objects", "-q")
	return err
}
