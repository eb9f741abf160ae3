package onboard

import (
	"context"
	"errors"
	"strings"

	"surety/internal/policy"
	"surety/internal/share"
	"surety/internal/workspace"
)

// join returns the policy in force, having fetched the team's ledger if this
// clone has none. The config on disk may be anyone's edit, so the place that it
// names is asked only after the one that the trunk does.
func (r *Result) join(ctx context.Context, w *workspace.Workspace, onDisk []byte, opts Options) (*policy.Policy, error) {
	p, err := policy.Load(ctx, w)
	if !errors.Is(err, policy.ErrNotLocked) || opts.DryRun {
		return p, err
	}
	team, err := share.PlaceOf(ctx, w, nil)
	if err != nil {
		return nil, err
	}
	places := []share.Place{team}
	if config, _ := policy.Parse(onDisk); config != nil {
		if own, err := share.PlaceBy(ctx, w, config.Sync); err != nil {
			return nil, err
		} else if trunk, _, _ := policy.OnTrunk(ctx, w); own != team && trunk == nil {
			places = append(places, own)
		}
	}
	for _, place := range places {
		if place.Remote == "" {
			continue
		}
		result, err := share.Sync(ctx, w, place, share.Options{Mode: share.FetchOnly, Progress: opts.Progress})
		if err != nil {
			first, _, _ := strings.Cut(err.Error(), "\n")
			r.Notes = append(r.Notes, "If your team shares a ledger, run `surety sync`; this failed: "+first)
			continue
		}
		for _, problem := range result.Problems {
			r.Notes = append(r.Notes, "The shared ledger is harmed: "+problem.String())
		}
		if r.Fetched += result.Fetched; result.Fetched > 0 {
			break
		}
	}
	return policy.Load(ctx, w)
}
