package git

import (
	"context"
	"os"
	"path/filepath"

	"surety/internal/disk"
)

func (r *Repo) storeLock() string { return r.store + ".lock" }

// usedDir has a file for each tree that was made, laid out or kept, dated when
// that last happened. The dates of its objects do not tell: most are not written again.
func (r *Repo) usedDir() string { return filepath.Join(r.store, "info", "used") }

// hold keeps Prune out until release, which notes the tree that was used, if any.
// Where neither can be written, nothing can be pruned either.
func (r *Repo) hold(ctx context.Context) (release func(tree string)) {
	unlock, err := disk.LockShared(ctx, r.storeLock())
	if err != nil {
		return func(string) {}
	}
	return func(tree string) {
		defer unlock()
		if isID(tree) && os.MkdirAll(r.usedDir(), 0o755) == nil {
			_ = os.WriteFile(filepath.Join(r.usedDir(), tree), nil, 0o644) // Truncating sets the date.
		}
	}
}
