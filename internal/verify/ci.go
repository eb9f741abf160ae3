package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"surety/internal/check"
	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/git"
	"surety/internal/ledger"
	"surety/internal/policy"
	"surety/internal/request"
	"surety/internal/share"
	"surety/internal/sshkey"
	"surety/internal/yamlfile"
)

// CI is what a run in CI is told. Such a run believes only the target branch,
// the remote's ledger, and signatures.
type CI struct {
	// Target is the branch that the work is for; by default, the trunk.
	Target string
	// Name is that of the pull request, or else the branch.
	Name string
	// Key, if set, seals the receipts. KeyFile is hidden from the checks.
	Key     *sshkey.Private
	KeyFile string
}

// inCI is what such a run has found before it judges.
type inCI struct {
	target git.Commit
	// adopting is true if the target has no config yet, so the work's own is used.
	adopting bool
}

// ciPolicy reads the policy from the tip of the target, not from where the work
// left it, which the builder chose. It takes in the remote's ledger, if it can.
func (j *judge) ciPolicy(ctx context.Context) error {
	name, err := j.findTarget(ctx)
	if err != nil {
		return err
	}
	text, err := j.w.Repo.ReadFile(ctx, j.ci.target.Tree, policy.Path)
	if j.ci.adopting = text == nil; err == nil && j.ci.adopting {
		if text, err = policy.OnDisk(j.w); j.opts.Rev != "" {
			text, err = j.w.Repo.ReadFile(ctx, j.opts.Rev, policy.Path)
		}
	}
	if err != nil {
		return err
	} else if text == nil {
		return fail.Usagef("neither %s nor this work has %s; run `surety init` and commit that file", name, policy.Path)
	}
	if j.policy, err = policy.Given(text); err != nil {
		return fmt.Errorf("the config of %s: %w", name, err)
	}
	if j.ci.adopting { // Its author must not say who may accept it.
		j.policy.People, j.policy.Verifiers, j.policy.Sync.Remote = nil, nil, ""
		if !strings.HasPrefix(j.policy.Sync.Ref, "refs/heads/") {
			j.policy.Sync.Ref = ""
		}
	}
	j.desk = request.NewDesk(j.w, j.policy)
	j.desk.Believes, err = j.fetchLedger(ctx)
	return err
}

func (j *judge) findTarget(ctx context.Context) (name string, err error) {
	remotes, err := j.w.Repo.Remotes(ctx)
	if err != nil {
		return "", err
	}
	var names []string
	switch target := j.opts.CI.Target; {
	case j.opts.Base != "":
		names = []string{j.opts.Base}
	case target != "":
		names = []string{"refs/remotes/upstream/" + target, "refs/remotes/origin/" + target, "refs/remotes/" + target, target}
	case len(remotes) == 0:
		names = []string{"refs/heads/main", "refs/heads/master", "refs/heads/trunk"}
	default:
		trunk, err := j.w.Repo.Trunk(ctx)
		if names = []string{trunk}; err != nil {
			return "", err
		}
	}
	for _, name := range names {
		if j.ci.target, err = j.w.Repo.Commit(ctx, name); err != nil || j.ci.target.ID != "" {
			return strings.TrimPrefix(name, "refs/remotes/"), err
		}
	}
	return "", fail.Usagef("%s, which gives the policy and the base, is not in this clone\n%s", cmp.Or(j.opts.Base, j.opts.CI.Target, "the trunk"), fetchHistory)
}

const fetchHistory = "fetch it with its history (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab), or name it with --target BRANCH"

// ciBase is where the work meets the target. No verdict moves it.
func (j *judge) ciBase(ctx context.Context) (git.Commit, error) {
	met, err := j.w.Repo.MergeBase(ctx, j.ci.target.ID, cmp.Or(j.tip.ID, j.ci.target.ID))
	if err != nil {
		return git.Commit{}, err
	} else if met == "" {
		return git.Commit{}, fail.Usagef("this clone has no commit that the work shares with its target\n%s", fetchHistory)
	}
	return j.w.Repo.Commit(ctx, met)
}

// fetchLedger returns the test of whether someone who may push has shared an event.
func (j *judge) fetchLedger(ctx context.Context) (func(event.Event) bool, error) {
	none := func(event.Event) bool { return false }
	place, err := share.PlaceBy(ctx, j.w, j.policy.Sync)
	if err != nil || place.Remote == "" {
		return none, err
	}
	result, err := share.Sync(ctx, j.w, place, share.Options{Mode: share.FetchOnly, Progress: j.opts.Progress})
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		j.remark("No answer or receipt of the shared ledger counts, since this failed: %s", first)
		return none, ctx.Err()
	}
	for _, p := range result.Problems {
		j.remark("The shared ledger is harmed; run `surety ledger check`: %s", p.String())
	}
	return result.Has, nil
}

func (j *judge) remark(format string, args ...any) {
	j.report.Remarks = append(j.report.Remarks, fmt.Sprintf(format, args...))
}

// flagConfig holds a change of the config. The hold is an entry like any other,
// since a run in CI has no chain of policies to add to.
func (j *judge) flagConfig(onBase []byte) error {
	f := event.Flag{Kind: event.FlagPolicyEdited, Path: policy.Path, Detail: "the config was edited; the target branch's was used"}
	config, invalid := policy.Parse(j.config)
	before, _ := policy.Parse(onBase)
	switch {
	case j.ci.adopting:
		f.Detail = "the config is new, and nobody has agreed to the checks that ran"
	case yamlfile.Text(j.config) == yamlfile.Text(onBase):
		return nil
	case j.config == nil:
		f.Detail = "the config was deleted; the target branch's was used"
	case invalid != nil:
		first, _, _ := strings.Cut(invalid.Error(), "\n")
		f.Detail = "the config was edited and cannot be read: " + first
	case config.Equal(j.policy.Config) || before != nil && config.Equal(before):
		return nil
	}
	if invalid == nil && j.config != nil {
		if approval, err := j.desk.Transition(config); err != nil {
			return err
		} else if approval != nil {
			f.Cleared = approval.String()
			j.note(f)
			return nil
		}
	}
	// An answer is for this step alone, not for a later return to the same text.
	j.flag(f, j.policy.Text, yamlfile.Text(j.config))
	if j.policy.PolicySource != policy.SourceTrunk && !j.ci.adopting {
		j.remark("Once this is merged, `surety approve policy -m WHY && surety sync` puts the config in force outside CI.")
	}
	return nil
}

// clearedByTask is clearedEarlier for a run that takes no verdict's word: one
// only leads to the task, whose approval is checked anew.
func (j *judge) clearedByTask(f event.Flag) (string, error) {
	verdicts, err := j.w.Verdicts(ledger.Query{Key: event.BindingKey(f.Binding), Last: 20})
	for _, v := range slices.Backward(verdicts) {
		t, err := j.w.TaskNamed(v.Body.Task)
		if err != nil {
			return "", err
		} else if t == nil || t.Closure != nil && (t.Closure.Body.Decision != event.Done || event.Compare(t.Closure.Event, v.Event) < 0) {
			continue
		}
		standing, err := j.desk.Standing(t)
		if why := retests(t.ID, standing.Retests)(f); why != "" || err != nil {
			return why, err
		}
		ruling, err := j.desk.Ruling(event.Ask(event.AskAttestation, event.Attestation{Task: t.ID, Contract: v.Body.Contract, Change: j.report.Change}))
		if ruling != nil && ruling.Approved {
			return byAttestation + ruling.String(), err
		} else if err != nil {
			return "", err
		}
	}
	return "", err
}

// finishCI adds what the pull request shows, and seals the verdict if it can.
func (j *judge) finishCI(ctx context.Context) error {
	for _, f := range j.report.Flags {
		if why, err := j.desk.Discounted(f.Binding); err != nil {
			return err
		} else if f.Holds && why != "" && !slices.Contains(j.report.Remarks, why) {
			j.remark("%s", why)
		}
	}
	if err := j.annotate(ctx); err != nil || j.opts.CI.Key == nil {
		return err
	}
	public := j.opts.CI.Key.Public()
	name := j.policy.Verifier(public)
	if name == "" {
		j.remark("Nothing was sealed: the key %s is not listed under `verifiers` on the target branch.", public.Fingerprint())
		return nil
	}
	err := j.runner.Seal(j.opts.CI.Key, j.report.ID)
	if errors.Is(err, check.ErrUncontained) {
		j.remark("Nothing was sealed: %v.", err)
		return nil
	}
	j.report.SealedBy = name
	return err
}
