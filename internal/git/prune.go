package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"surety/internal/disk"
)

// pruneWait bounds the wait for the snapshots and checkouts that are being made.
const pruneWait = 10 * time.Second

// StoreDir is the folder of the private store.
func (r *Repo) StoreDir() string { return r.store }

// Leftovers lists the temporary files that a killed process leaves behind, and
// that a living one is using.
func (r *Repo) Leftovers() disk.Files {
	files := slices.Concat(disk.List(r.store, "tmp_*"), disk.List(r.store, "*/tmp_*"), disk.List(r.store, "pack/.tmp-*"), disk.List(r.store, "info/kept/.tmp-*"))
	for _, f := range disk.List(r.store, "pack/pack-*") {
		if _, err := os.Stat(strings.TrimSuffix(f.Path, filepath.Ext(f.Path)) + ".idx"); os.IsNotExist(err) {
			files = append(files, f)
		}
	}
	// Another user's folders cannot be listed, so they are passed over.
	for _, f := range disk.List(os.TempDir(), tempIndexPrefix+"*") {
		if _, err := os.ReadDir(f.Path); err == nil {
			files = append(files, disk.File{Path: f.Path, Size: disk.Used(f.Path), Time: f.Time})
		}
	}
	return files
}

// A sweep is what one Prune takes out of the store.
type sweep struct {
	loose disk.Files
	// packs are the indexes of the packs to replace, and rescued what is still needed of them.
	packs   disk.Files
	rescued []string
	// objects and bytes count what goes.
	objects int
	bytes   int64
}

// Prune drops the objects that are older than age from the private store, and
// counts them. It leaves whole each tree of keep, each that was used within age,
// and each of which it leaves the top. Packs are only rewritten once one is twice
// that old. It is safe beside other commands, and may be killed at any point.
func (r *Repo) Prune(ctx context.Context, keep []string, age time.Duration, dryRun bool) (objects int, bytes int64, err error) {
	wait, cancel := context.WithTimeoutCause(ctx, pruneWait, errors.New("snapshots are being made; try again"))
	defer cancel()
	unlock, err := disk.Lock(wait, r.storeLock())
	if err != nil {
		return 0, 0, fmt.Errorf("prune snapshots: %w", err)
	}
	defer unlock()
	cutoff := time.Now().Add(-age)
	s, err := r.planSweep(ctx, keep, cutoff, cutoff.Add(-age))
	if err == nil && !dryRun {
		err = errors.Join(r.sweep(ctx, s), disk.List(r.usedDir(), "*").Before(cutoff).Remove())
	}
	if err != nil {
		return 0, 0, fmt.Errorf("prune snapshots: %w", err)
	}
	return s.objects, s.bytes, nil
}

func looseID(f disk.File) string { return filepath.Base(filepath.Dir(f.Path)) + filepath.Base(f.Path) }

func (r *Repo) planSweep(ctx context.Context, keep []string, cutoff, repackBefore time.Time) (s sweep, err error) {
	// Git dates a pack anew whenever it would write one of its objects, but not its index.
	loose, packs := disk.List(r.store, "??/[0-9a-f]*"), disk.List(r.store, "pack/pack-*.idx")
	if s.loose = loose.Before(cutoff); len(packs.Before(repackBefore)) > 0 {
		s.packs = packs.Before(cutoff)
	}
	if len(s.loose)+len(s.packs) == 0 {
		return s, nil
	}
	roots, err := r.packed(ctx, packs[len(s.packs):])
	if err != nil {
		return s, err
	}
	for _, f := range loose[len(s.loose):] {
		roots = append(roots, looseID(f))
	}
	for _, f := range disk.List(r.usedDir(), "*") {
		if !f.Time.Before(cutoff) {
			roots = append(roots, filepath.Base(f.Path))
		}
	}
	stored, err := r.stored(ctx)
	if err != nil {
		return s, err
	}
	needed, err := r.reach(ctx, stored, append(roots, keep...))
	if err != nil {
		return s, err
	}
	s.loose = slices.DeleteFunc(s.loose, func(f disk.File) bool { return needed[looseID(f)] })
	s.objects, s.bytes = len(s.loose), s.loose.Size()
	old, err := r.packed(ctx, s.packs)
	for _, id := range old {
		if needed[id] {
			s.rescued = append(s.rescued, id)
		} else {
			s.objects, s.bytes = s.objects+1, s.bytes+stored[id].size
		}
	}
	return s, err
}

// packed lists the objects of the packs with these indexes, once each.
func (r *Repo) packed(ctx context.Context, indexes disk.Files) (ids []string, err error) {
	for _, f := range indexes {
		var c call
		if c.stdin, err = os.ReadFile(f.Path); err != nil {
			return nil, err
		}
		// A pack is named by a hash of the kind that it uses.
		format := "--object-format=sha1"
		if len(filepath.Base(f.Path)) > len("pack-.idx")+40 {
			format = "--object-format=sha256"
		}
		out, err := r.run(ctx, c, "show-index", format)
		if err != nil {
			return nil, err
		}
		ids = append(ids, slices.DeleteFunc(strings.Fields(string(out)), func(word string) bool { return !isID(word) })...)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// sweep removes the notes that vouch for whole trees, then writes what is to
// stay, and only then deletes.
func (r *Repo) sweep(ctx context.Context, s sweep) error {
	if len(s.loose)+len(s.packs) == 0 {
		return nil
	}
	kept, packDir := filepath.Dir(r.keptPath()), filepath.Join(r.store, "pack")
	if err := errors.Join(os.RemoveAll(kept), os.MkdirAll(kept, 0o755), disk.SyncDir(filepath.Dir(kept))); err != nil {
		return err
	}
	fresh := ""
	if len(s.rescued) > 0 {
		var err error
		if fresh, err = r.write(ctx, call{alone: true, env: noFetch(), stdin: asLines(s.rescued)}, "pack-objects", "-q", "--window=0", filepath.Join(packDir, "pack")); err != nil {
			return err
		}
		// A pack that lost nothing comes out under its old name.
		for part := range strings.FieldsSeq(fresh) {
			err = errors.Join(err, os.Chtimes(filepath.Join(packDir, "pack-"+part+".idx"), time.Time{}, time.Now()))
		}
		if err := errors.Join(err, disk.SyncDir(packDir)); err != nil {
			return err
		}
	}
	for _, index := range s.packs {
		stem := strings.TrimSuffix(filepath.Base(index.Path), ".idx")
		if strings.Contains(fresh, strings.TrimPrefix(stem, "pack-")) {
			continue
		}
		// Without its index, git does not see the rest.
		if err := append(disk.Files{index}, disk.List(packDir, stem+".*")...).Remove(); err != nil {
			return err
		}
	}
	return s.loose.Remove()
}
