package state

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"surety/internal/event"
)

var (
	noon     = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	present  = Present{Time: noon, Tree: "tree", Policy: "policy"}
	builder  = event.Actor{Kind: event.ByAgent, Harness: "claude", Session: "s1"}
	contract = event.NewContractVersion("t", "", event.Contract{Title: "first"})
	amended  = event.NewContractVersion("t", contract.Version, event.Contract{Title: "second"})
	lease    = event.Lease{Task: "t", Until: noon.Add(time.Second), Base: "leased"}
	expired  = event.Lease{Task: "t", Until: noon, Base: "expired"}
	done     = event.Closure{Task: "t", Decision: event.Done}
	given    = event.Closure{Task: "t", Decision: event.Abandoned}
)

type story = []event.Body

func verdict(o event.Outcome, changes ...func(*event.Verdict)) event.Verdict {
	v := event.Verdict{Task: "t", Outcome: o, Claim: "claim", Tree: "tree", Policy: "policy", Contract: contract.Version, Base: "judged"}
	for _, change := range changes {
		change(&v)
	}
	return v
}

func fold(t *testing.T, bodies story) []*Task {
	var events []event.Event
	for i, body := range bodies {
		data, _ := json.Marshal(body) // Bodies always marshal.
		e, _, err := event.Format(event.Header{Lamport: int64(i), Actor: builder, Type: body.Type()}, "", data)
		if err != nil {
			t.Fatal(err)
		}
		if slices.Contains(TaskTypes(), e.Type) {
			events = append(events, e)
		}
	}
	return Tasks(events)
}

func TestTaskState(t *testing.T) {
	edited := func(v *event.Verdict) { v.Tree = "older" }
	for _, c := range []struct {
		name   string
		story  story
		want   TaskState
		leased bool
		stale  string
	}{
		{"new", nil, Ready, false, ""},
		{"leased", story{lease}, Started, true, ""},
		{"lease ran out", story{expired}, Ready, false, ""},
		{"lease renewed", story{expired, lease}, Started, true, ""},
		{"a claim alone", story{lease, event.Claim{Task: "t"}}, Started, true, ""},
		{"verified", story{lease, verdict(event.Verified)}, Verified, false, ""},
		{"with omissions", story{verdict(event.VerifiedWithOmissions)}, Verified, false, ""},
		{"no claim behind it", story{verdict(event.Verified, func(v *event.Verdict) { v.Claim = "" })}, Ready, false, ""},
		{"chosen base", story{verdict(event.Verified, func(v *event.Verdict) { v.ChosenBase = true })}, Ready, false, ""},
		{"another task's", story{verdict(event.Verified, func(v *event.Verdict) { v.Task = "u" })}, Ready, false, ""},
		{"files edited", story{verdict(event.Verified, edited)}, Stale, false, "files"},
		{"contract amended", story{verdict(event.Verified), amended}, Stale, false, "contract"},
		{"policy changed", story{verdict(event.Verified, func(v *event.Verdict) { v.Policy = "older" })}, Stale, false, "policy"},
		{"falsified", story{lease, verdict(event.Verified), verdict(event.Falsified)}, Ready, false, ""},
		{"failed", story{lease, verdict(event.Failed)}, Started, true, ""},
		{"inconclusive", story{lease, verdict(event.Inconclusive)}, Started, true, ""},
		{"held", story{lease, verdict(event.Held)}, Held, true, ""},
		{"held past the lease", story{expired, verdict(event.Held)}, Held, false, ""},
		{"held, then edited", story{lease, verdict(event.Held, edited)}, Started, true, "files"},
		{"held, then taken up", story{verdict(event.Held), lease}, Started, true, ""},
		{"blocked", story{lease, verdict(event.Blocked)}, Blocked, false, ""},
		{"blocked, then taken up", story{verdict(event.Blocked), lease}, Started, true, ""},
		{"closed", story{verdict(event.Verified, edited), done}, Closed, false, ""},
		{"abandoned", story{lease, given}, Abandoned, false, ""},
		{"the first closure stands", story{given, done}, Abandoned, false, ""},
		{"leased after closing", story{done, lease}, Closed, false, ""},
	} {
		task := fold(t, append(story{contract}, c.story...))[0]
		holder, leased := task.Holder(noon)
		stale := task.Stale(present)
		if got := task.State(present); got != c.want || leased != c.leased || leased != holder.Is(builder) || (stale == "") != (c.stale == "") || !strings.Contains(stale, c.stale) {
			t.Errorf("%s: %s, leased %v, stale %q", c.name, got, leased, stale)
		}
	}
}

func TestATaskKeepsItsFirstBase(t *testing.T) {
	for _, c := range []struct {
		story   story
		base    string
		started bool
	}{
		{nil, "", false},
		{story{event.Claim{Task: "t"}}, "", true},
		{story{expired, verdict(event.Falsified), lease}, "expired", true},
		{story{verdict(event.Failed), lease}, "judged", true},
	} {
		if task := fold(t, append(story{contract}, c.story...))[0]; task.Base != c.base || task.Started != c.started {
			t.Errorf("%+v: base %q, started %v", c.story, task.Base, task.Started)
		}
	}
}

func TestVersions(t *testing.T) {
	rival := event.NewContractVersion("t", contract.Version, event.Contract{Title: "rival"})
	tasks := fold(t, story{done, event.NewContractVersion("u", "", event.Contract{}), contract, amended, rival, contract})
	if len(tasks) != 2 || tasks[0].ID != "u" || len(tasks[1].Versions) != 3 || tasks[1].Current().Version != rival.Version || tasks[1].Closure != nil {
		t.Errorf("%+v", tasks[1])
	}
}

func TestNarrowing(t *testing.T) {
	type contract = event.Contract
	original := func() contract {
		return contract{Class: "feature", Scope: []string{"a", "b"}, Requires: []event.Requirement{
			{ID: "R0", Proof: event.Proof{Test: "TestA", Red: true}},
			{ID: "R1", Proof: event.Proof{File: "f", Contains: "x"}},
			{ID: "R2", Proof: event.Proof{Untouched: []string{"a", "b"}}},
			{ID: "R3", Proof: event.Proof{Check: "lint"}},
		}}
	}
	for _, c := range []struct {
		change   func(*contract)
		want     string
		undoable bool // Going back asks no less.
	}{
		{func(c *contract) { c.Title = "other"; slices.Reverse(c.Requires) }, "", true},
		{func(c *contract) { c.Requires = c.Requires[1:] }, "R0 was removed", true},
		{func(c *contract) { c.Requires[0].Text = "less" }, "R0 was reworded", false},
		{func(c *contract) { c.Requires[0].Proof.Red = false }, "R0 has another proof", true},
		{func(c *contract) { c.Requires[0].Proof.Test = "TestB" }, "R0 has another proof", false},
		{func(c *contract) { c.Requires[1].Proof.Contains = "" }, "R1 has another proof", true},
		{func(c *contract) { c.Requires[2].Proof.Untouched = []string{"b"} }, "R2 has another proof", true},
		{func(c *contract) { c.Requires[3].Proof = event.Proof{Person: "look"} }, "R3 has another proof", false},
		{func(c *contract) { c.Scope = append(c.Scope, "c") }, "the scope was widened", true},
		{func(c *contract) { c.Scope = nil }, "the scope was widened", true},
		{func(c *contract) { c.Class = "copy" }, "the class was changed", false},
	} {
		changed := original()
		c.change(&changed)
		if got, back := Narrowing(original(), changed), Narrowing(changed, original()); strings.Join(got, "; ") != c.want || (back == nil) != c.undoable {
			t.Errorf("want %q: got %q, and %q going back", c.want, got, back)
		}
	}
}
