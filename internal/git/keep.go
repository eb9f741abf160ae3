package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// looseLimit is the number of objects from which a pack is the cheaper home.
const looseLimit = 100

// Keep copies into the private store every object of tree that only the
// user's store has, so that the tree outlives any git gc there.
func (r *Repo) Keep(ctx context.Context, tree string) error {
	if err := r.keep(ctx, tree); err != nil {
		return fmt.Errorf("keep snapshot %.10s: %w", tree, err)
	}
	return nil
}

func (r *Repo) keep(ctx context.Context, tree string) error {
	all, err := r.write(ctx, call{}, "rev-list", "--objects", "--no-object-names", tree)
	if err != nil {
		return err
	}
	// Stop a partial clone from fetching what the private store alone lacks.
	alone := call{alone: true, env: []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"}}
	alone.stdin = []byte(all + "\n")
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
	list := call{stdin: []byte(strings.Join(missing, "\n") + "\n")}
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
