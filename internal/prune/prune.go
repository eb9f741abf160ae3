// Package prune frees the disk of what a clone keeps only for itself: output,
// traces and snapshots. It never touches a fact.
package prune

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"surety/internal/disk"
	"surety/internal/workspace"
)

const (
	day = 24 * time.Hour
	// inUseFor is how long all but blobs stay whatever the age, since a command
	// or an agent's turn that is still running may need them.
	inUseFor = day
	// dailyBudget fits in what a harness allows a stop beyond its checks.
	dailyBudget = 45 * time.Second
)

// An Amount is so many files or git objects, and their size.
type Amount struct {
	Count int   `json:"count"`
	Bytes int64 `json:"bytes"`
}

// A Result is what was removed, or in a dry run would be.
type Result struct {
	DryRun    bool   `json:"dry_run"`
	Blobs     Amount `json:"blobs"`
	Traces    Amount `json:"traces"`
	Snapshots Amount `json:"snapshots"`
	// Leftovers are the notes of agent sessions, and temporary files.
	Leftovers Amount `json:"leftovers"`
}

// Run removes what lies beyond keep. It is safe beside any other command.
func Run(ctx context.Context, w *workspace.Workspace, keep Limits, dryRun bool) (Result, error) {
	var errs []error
	remove := func(files disk.Files) Amount {
		if !dryRun {
			errs = append(errs, files.Remove())
		}
		return Amount{len(files), files.Size()}
	}
	now, age := time.Now(), time.Duration(keep.Age)
	idle := max(age, inUseFor)
	r := Result{
		DryRun:    dryRun,
		Blobs:     remove(w.Ledger.SpareBlobs(now.Add(-age), int64(keep.Size))),
		Traces:    remove(w.Ledger.Traces().Before(now.Add(-idle))),
		Leftovers: remove(leftovers(w).Before(now.Add(-idle))),
	}
	trees, err := neededTrees(w, now.Add(-age))
	if err == nil {
		r.Snapshots.Count, r.Snapshots.Bytes, err = w.Repo.Prune(ctx, trees, idle, dryRun)
	}
	return r, errors.Join(append(errs, err)...)
}

// leftovers names each folder that it looks in, so that it enters none that holds facts.
func leftovers(w *workspace.Workspace) disk.Files {
	home := w.Repo.Home()
	files := slices.Concat(w.Repo.Leftovers(), disk.List(home, "sessions/*"), disk.List(home, "blobs/.tmp-*"), disk.List(home, "memo/.tmp-*"))
	for _, own := range []string{"surety/", "worktrees/*/surety/"} {
		for _, pattern := range []string{".tmp-*", "turns/.tmp-*"} {
			files = append(files, disk.List(w.Repo.CommonDir, own+pattern)...)
		}
		for _, notes := range disk.List(w.Repo.CommonDir, own+"turns/*.json") {
			files = append(files, notes)
			// A lock is never written, so it is as old as the notes that it guards.
			if _, err := os.Stat(notes.Path + ".lock"); err == nil {
				files = append(files, disk.File{Path: notes.Path + ".lock", Time: notes.Time})
			}
		}
	}
	return files
}

// Daily is Run by the person's settings, if a day has passed since its last try
// or its first call. Otherwise it costs one stat. What fails waits for the next
// day; `surety ledger prune` shows the cause.
func Daily(ctx context.Context, w *workspace.Workspace) {
	mark := filepath.Join(w.Repo.Home(), "pruned")
	last, err := os.Stat(mark)
	if err == nil && time.Since(last.ModTime()).Abs() < day {
		return
	}
	if disk.WriteCache(mark, nil) != nil || err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, dailyBudget)
	defer cancel()
	if keep, err := Configured(ctx, w.Repo, Limits{Size: Unset}); err == nil {
		_, _ = Run(ctx, w, keep, false)
	}
}
