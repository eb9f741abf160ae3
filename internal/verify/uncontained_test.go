package verify

import (
	"slices"
	"testing"

	"surety/internal/event"
	"surety/internal/policy"
	"surety/internal/testrepo"
	"surety/internal/workspace"
)

func TestAnUncontainedRunHasTheWorkTreeCompared(t *testing.T) {
	repo := testrepo.New(t)
	repo.Write("a.txt", "before")
	repo.Commit("first")
	w, err := workspace.Open(t.Context(), repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	repo.Write("a.txt", "after")
	r := &run{check: &policy.Check{Network: new(false)}}
	r.first.WallMS = 1
	j := &judge{w: w, runs: []*run{r}, subject: subject{tree: repo.Git("rev-parse", "HEAD^{tree}")}}

	r.first.Containment = []string{"files"}
	if err := j.noteTrespass(t.Context()); err != nil || len(j.report.Flags) > 0 || !slices.Equal(r.uncontained(), []string{"network"}) {
		t.Fatalf("contained but for the network: %v, %v, %v", j.report.Flags, r.uncontained(), err)
	}
	r.first.Containment = nil
	if err := j.noteTrespass(t.Context()); err != nil || len(j.report.Flags) != 1 || j.report.Flags[0].Kind != event.FlagTreeChanged {
		t.Fatalf("uncontained: %v, %v", j.report.Flags, err)
	}
}
