package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// batchSize is how many trees are in memory at once during a walk.
const batchSize = 5000

// noFetch stops a partial clone from fetching an object that is only asked about.
func noFetch() []string { return []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"} }

func asLines(ids []string) []byte { return []byte(strings.Join(ids, "\n") + "\n") }

// HasWhole reports whether this clone has all the files of the commit or tree id.
func (r *Repo) HasWhole(ctx context.Context, id string) (bool, error) {
	if !isID(id) {
		return false, nil
	}
	// A partial clone fetches what its remote has promised, once that is read.
	_, err := r.run(ctx, call{}, "rev-list", "--objects", "--quiet", "--missing=allow-promisor", id+"^{tree}", "--")
	if exitsWith(err, 128) {
		return false, nil
	}
	return err == nil, err
}

// An object is what the private store says of one.
type object struct {
	kind string
	size int64 // on disk
}

// stored lists the objects of the private store.
func (r *Repo) stored(ctx context.Context) (map[string]object, error) {
	out, err := r.run(ctx, call{alone: true, env: noFetch()}, "cat-file", "--batch-all-objects", "--batch-check=%(objectname) %(objecttype) %(objectsize:disk)")
	all := map[string]object{}
	for line := range strings.Lines(string(out)) {
		if f := strings.Fields(line); len(f) == 3 {
			size, _ := strconv.ParseInt(f[2], 10, 64) // It is only reported.
			all[f[0]] = object{f[1], size}
		}
	}
	return all, err
}

// reach returns those of the stored objects that roots lead to. Unlike git's own
// walk it enters submodules, whose uncommitted work is in this store too.
func (r *Repo) reach(ctx context.Context, stored map[string]object, roots []string) (map[string]bool, error) {
	reached := map[string]bool{}
	var unread []string
	visit := func(ids []string) {
		for _, id := range ids {
			if o, ok := stored[id]; ok && !reached[id] {
				if reached[id] = true; o.kind != "blob" {
					unread = append(unread, id)
				}
			}
		}
	}
	for visit(roots); len(unread) > 0; {
		batch := slices.Clone(unread[:min(len(unread), batchSize)])
		unread = unread[len(batch):]
		out, err := r.run(ctx, call{alone: true, env: noFetch(), stdin: asLines(batch)}, "cat-file", "--batch=%(objectsize)")
		if err != nil {
			return nil, err
		}
		for _, id := range batch {
			header, rest, _ := bytes.Cut(out, []byte("\n"))
			size, err := strconv.Atoi(string(header))
			if err != nil || size >= len(rest) {
				return nil, fmt.Errorf("the object %s in %s cannot be read", id, r.store)
			}
			visit(links(stored[id].kind, rest[:size], len(id)/2))
			out = rest[size+1:]
		}
	}
	return reached, nil
}

// links returns the entries of a tree, or the tree of a commit. An id takes idSize bytes.
func links(kind string, content []byte, idSize int) (ids []string) {
	if kind != "tree" {
		first, _, _ := bytes.Cut(content, []byte("\n"))
		if id, ok := strings.CutPrefix(string(first), "tree "); ok && isID(id) {
			return []string{id}
		}
		return nil
	}
	for {
		_, rest, _ := bytes.Cut(content, []byte{0})
		if len(rest) < idSize {
			return ids
		}
		ids, content = append(ids, hex.EncodeToString(rest[:idSize])), rest[idSize:]
	}
}
