package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"surety/internal/disk"
)

// writeTree returns the tree that a snapshot's index stands for. Most stops and
// prompts find the very index of the last snapshot, and so its tree. That answer
// is taken only for a kept tree: git gc may have dropped a part of any other.
func (r *Repo) writeTree(ctx context.Context, index string) (string, error) {
	data, err := os.ReadFile(index)
	if err != nil { // There is none before the first file is added.
		return r.write(ctx, call{index: index}, "write-tree")
	}
	path, digest := filepath.Join(r.GitDir, "surety", "last-tree"), fmt.Sprintf("%x ", sha256.Sum256(data))
	last, _ := os.ReadFile(path) // Absent until the first snapshot.
	if kept := r.lastKept(); kept != "" && string(last) == digest+kept {
		return kept, nil
	}
	tree, err := r.write(ctx, call{index: index}, "write-tree")
	if err == nil && string(last) != digest+tree {
		_ = disk.WriteCache(path, []byte(digest+tree)) // Without it, the next snapshot only takes longer.
	}
	return tree, err
}
