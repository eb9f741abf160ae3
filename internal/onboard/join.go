package onboard

import (
	"context"
	"errors"
	"strings"

	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/policy"
	"surety/internal/share"
	"surety/internal/workspace"
	"surety/internal/yamlfile"
)

// ForkNote is what to say of a policy that has forked.
const ForkNote = "Clones have approved configs that differ, so every verdict is held until a person runs `surety approve policy -m WORDS`."

// join returns the policy in force, having fetched the team's ledger if this
// clone has none. Without one, it returns the config of the team's trunk, if any:
// the file on disk may be anyone's edit.
func (r *Result) join(ctx context.Context, w *workspace.Workspace, onDisk []byte, opts Options) (_ *policy.Policy, trunk string, _ error) {
	if p, err := policy.Load(ctx, w); !errors.Is(err, policy.ErrNotLocked) {
		return p, "", err
	}
	usual, err := share.PlaceBy(ctx, w, policy.Sync{})
	if err != nil {
		return nil, "", err
	}
	team, trunk, err := teamConfig(ctx, w, usual.Remote, opts.DryRun)
	if err != nil && onDisk != nil && w.Actor.Kind != event.ByPerson {
		return nil, "", fail.Refusef("%s cannot be set beside the team's, since their trunk could not be fetched; a person can run `surety init` all the same\n%w", policy.Path, err)
	}
	sets := []policy.Sync{{}}
	if own, _ := policy.Parse(onDisk); team != nil {
		sets[0] = team.Sync
	} else if own != nil && own.Sync != sets[0] {
		sets = append(sets, own.Sync)
	}
	for _, set := range sets {
		if r.Fetched == 0 && !opts.DryRun {
			r.fetch(ctx, w, set, opts)
		}
	}
	p, err := policy.Load(ctx, w)
	return p, trunk, err
}

// teamConfig asks the remote if the clone has no branch of its trunk, as with --single-branch.
func teamConfig(ctx context.Context, w *workspace.Workspace, remote string, offline bool) (*policy.Config, string, error) {
	if trunk, err := w.Repo.Trunk(ctx); trunk != "" || remote == "" || offline || err != nil {
		return policy.OnTrunk(ctx, w)
	}
	head, err := w.Repo.RemoteHead(ctx, remote)
	if head == "" || err != nil {
		return nil, "", err
	}
	data, err := w.Repo.ReadFile(ctx, head, policy.Path)
	if config, _ := policy.Parse(data); data != nil && config != nil {
		return config, yamlfile.Text(data), err
	}
	return nil, "", err
}

func (r *Result) fetch(ctx context.Context, w *workspace.Workspace, set policy.Sync, opts Options) {
	place, err := share.PlaceBy(ctx, w, set)
	if place.Remote == "" || err != nil {
		return
	}
	result, err := share.Sync(ctx, w, place, share.Options{Mode: share.FetchOnly, Progress: opts.Progress})
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		r.Notes = append(r.Notes, "If your team shares a ledger, run `surety sync`; this failed: "+first)
		return
	}
	r.Fetched = result.Fetched
	for _, problem := range result.Problems {
		r.Notes = append(r.Notes, "The shared ledger is harmed: "+problem.String())
	}
}
