package verify

import (
	"context"
	"slices"

	"surety/internal/event"
)

// uncontained lists what the check asks to be contained and its run was not.
func (r *run) uncontained() (lacking []string) {
	for _, what := range []string{"files", "network"} {
		wanted := what == "files" || !*r.check.Network
		if wanted && r.first.WallMS > 0 && !slices.Contains(r.first.Containment, what) {
			lacking = append(lacking, what)
		}
	}
	return lacking
}

// noteTrespass looks at the work tree again if a check could have written to it.
func (j *judge) noteTrespass(ctx context.Context) error {
	if j.opts.Rev != "" || !slices.ContainsFunc(j.runs, func(r *run) bool { return !r.first.Reused && slices.Contains(r.uncontained(), "files") }) {
		return nil
	}
	after, err := j.w.Repo.Snapshot(ctx)
	if err != nil {
		return err
	}
	changes, err := j.w.Repo.Diff(ctx, j.tree, after.Tree)
	var notes []event.Flag
	for _, c := range changes {
		notes = append(notes, event.Flag{Kind: event.FlagTreeChanged, Path: c.Path(), Detail: "it changed in your work tree while checks ran uncontained"})
	}
	j.noteSome(notes, "changed in your work tree while checks ran uncontained")
	return err
}
