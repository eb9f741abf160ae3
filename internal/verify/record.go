package verify

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"surety/internal/check"
	"surety/internal/event"
	"surety/internal/ledger"
	"surety/internal/report"
)

// maxFlags is how many flags a verdict's event holds. Its requests bind them all.
const maxFlags = 500

// A Report is a verdict with the output behind it, which stays on this machine.
type Report struct {
	event.Verdict
	// ID is the verdict's event.
	ID     event.Digest  `json:"id"`
	Checks []CheckReport `json:"checks"`
}

// A CheckReport is a check's result with what a reader needs to act on it.
type CheckReport struct {
	event.CheckResult
	Failures []Failure `json:"failures,omitempty"`
	// Excerpt has the relevant lines of a check that could not be judged.
	Excerpt string `json:"excerpt,omitempty"`
	// Log is the file with the full output.
	Log    string `json:"log,omitempty"`
	WallMS int64  `json:"wall_ms"`
}

// conclude computes the verdict, keeps its tree, and records it along with the
// delta tasks and requests that follow from it.
func (j *judge) conclude(ctx context.Context) (*Report, error) {
	v := &j.report
	v.Outcome, v.Reason = j.facts.outcome()
	v.Checks = []CheckReport{}
	for _, r := range j.runs {
		c := j.reportOn(r)
		v.Checks, v.Verdict.Checks = append(v.Checks, c), append(v.Verdict.Checks, c.CheckResult)
	}
	// While the work has worse faults, a hold is not yet worth a person's time.
	// An edit of the policy may be the cure for them, so that is always asked.
	j.requests = slices.DeleteFunc(j.requests, func(r event.Request) bool { return v.Outcome != event.Held && r.Kind != event.AskPolicy })
	for _, r := range j.requests {
		v.Requests = append(v.Requests, r.ID())
	}
	if v.Outcome == event.Held {
		v.Request = v.Requests[0]
	}
	if err := j.w.Repo.Keep(ctx, j.tree); err != nil {
		return nil, err
	}
	user, err := j.w.Repo.Config(ctx, "user.name")
	if err != nil {
		return nil, err
	}
	at := 0
	events, err := j.w.Ledger.Update(func() ([]ledger.Draft, error) {
		drafts, err := j.desk.Drafts(j.requests)
		if err != nil {
			return nil, err
		}
		deltas, err := j.fileOmissions(user)
		recorded := v.Verdict
		recorded.Flags = recorded.Flags[:min(len(recorded.Flags), maxFlags)]
		at = len(drafts) + len(deltas)
		return append(slices.Concat(drafts, deltas), ledger.Draft{Actor: event.Surety(), Body: recorded}), err
	})
	if err != nil {
		return nil, err
	}
	v.ID, v.Flags = events[at].ID, j.w.WithEvidence(v.Flags)
	return v, j.closeDeltas()
}

func (j *judge) reportOn(r *run) CheckReport {
	c := CheckReport{Failures: r.failures, WallMS: r.first.WallMS, CheckResult: event.CheckResult{
		Name: r.check.Name, Unit: cmp.Or(check.AllUnits(r.check), "."), Status: r.status, Why: r.why,
		Reused: r.first.Reused, Tests: r.first.Tests, Receipt: r.first.ID, Compared: r.compared, Uncontained: r.uncontained(),
		Flaky: check.Names(slices.Concat(r.flaky, slices.DeleteFunc(slices.Clone(r.first.List), func(c report.Case) bool { return !c.Flaky }))),
	}}
	for _, f := range r.failures {
		if f.Test != "" && slices.Contains(r.first.Failed, f.Test) {
			c.Failed = append(c.Failed, f.Test)
		}
	}
	shown := r.first
	if r.second != nil {
		if c.SecondRun = r.second.ID; r.second.Status == event.Error || r.first.Status == event.Pass {
			shown = *r.second
		}
	}
	if r.ran() {
		c.Log = j.w.Ledger.BlobPath(shown.Output)
	}
	if r.status == event.Error {
		c.Excerpt = shown.Excerpt
		if failures := shown.Failures(); len(failures) > 0 {
			c.Excerpt = failures[0].Detail
		}
	}
	return c
}

// deltaID is the same on every clone and for every claim, so an omission is filed once.
func deltaID(task, requirement string) string {
	return "t-" + string(event.SumOf("delta", task, requirement)[:8])
}

// fileOmissions returns the delta tasks of a verdict that accepts part of the work.
func (j *judge) fileOmissions(user string) ([]ledger.Draft, error) {
	if j.report.Outcome != event.VerifiedWithOmissions {
		return nil, nil
	}
	parent := j.task.Current().Contract
	var drafts []ledger.Draft
	for i, o := range j.report.Omissions {
		id := deltaID(j.task.ID, o.ID)
		j.report.Omissions[i].Ticket = id
		if filed, err := j.w.Ledger.Find(ledger.Query{Key: event.TaskKey(id), Last: 1}); err != nil {
			return nil, err
		} else if len(filed) > 0 {
			continue
		}
		r := parent.Requires[slices.IndexFunc(parent.Requires, func(r event.Requirement) bool { return r.ID == o.ID })]
		trigger := "now: " + j.task.ID + " was delivered without it"
		if why := strings.TrimSpace(j.claim.Left[o.ID]); why != "" {
			trigger = "when this no longer holds: " + why
		}
		c := parent
		c.Title, c.Parent, c.Requires, c.Retests = r.Text, j.task.ID, []event.Requirement{r}, nil
		c.Owner = cmp.Or(j.claim.Owner, parent.Owner, user, j.w.Actor.String())
		c.Trigger = cmp.Or(j.claim.Trigger, trigger)
		delta := event.NewContractVersion(id, "", c)
		delta.Omission = o.ID
		drafts = append(drafts, ledger.Draft{Actor: event.Surety(), Body: delta})
	}
	return drafts, nil
}

// closeDeltas closes the delta tasks of requirements that this verdict proves after all.
func (j *judge) closeDeltas() error {
	if j.task == nil || !j.report.Outcome.OK() {
		return nil
	}
	_, err := j.w.Ledger.Update(func() (drafts []ledger.Draft, err error) {
		for _, r := range j.report.Requirements {
			t, err := j.w.TaskNamed(deltaID(j.task.ID, r.ID))
			if err != nil {
				return nil, err
			}
			if r.Proven && t != nil && t.Closure == nil && len(t.Versions) == 1 {
				drafts = append(drafts, ledger.Draft{Actor: event.Surety(), Body: event.Closure{
					Task: t.ID, Decision: event.Done, Words: "proven by a later claim on " + j.task.ID, Verdict: j.report.ID, Tree: j.tree,
				}})
			}
		}
		return drafts, err
	})
	return err
}
