//go:build linux

package main

import (
	"fmt"
	"time"

	"surety/internal/event"
	"surety/internal/ledger"
)

func taskID(n int) string { return "t-" + string(event.SumOf("task", fmt.Sprint(n))[:8]) }

// fillLedger appends the events of turns of work. Every 25th delivers a task,
// every 100th meets a flaky test, and the last 10 tasks stay open.
func fillLedger(dir string, events int) error {
	l := ledger.Open(dir)
	defer l.Close()
	for turn := 0; events > 0; {
		var drafts []ledger.Draft
		for ; len(drafts) < min(events, 10_000); turn++ {
			for _, body := range turnEvents(turn, events-len(drafts) > 1050) {
				drafts = append(drafts, ledger.Draft{Actor: event.Surety(), Body: body})
			}
		}
		if _, err := l.Update(func() ([]ledger.Draft, error) { return drafts, nil }); err != nil {
			return err
		}
		events -= len(drafts)
	}
	return nil
}

func turnEvents(turn int, closed bool) (bodies []event.Body) {
	d := event.SumOf("turn", fmt.Sprint(turn))
	tree := string(d[:40])
	v := event.Verdict{Outcome: event.Verified, Tree: tree, Base: tree, Change: d, Policy: d, Line: event.BranchLine(fmt.Sprint("work-", turn/25), "00"), Changed: []string{"a.go"}}
	for _, check := range []string{"test", "lint"} {
		bodies = append(bodies, event.Receipt{
			Check: check, Command: "make " + check, Tree: tree, Grade: event.CleanRun, Purpose: event.OnChange,
			Definition: d, Inputs: event.SumOf(check, tree), Status: event.Pass, Output: d, Cases: d,
		})
		v.Checks = append(v.Checks, event.CheckResult{Name: check, Status: event.Pass, Receipt: d})
	}
	if turn%100 == 0 {
		v.Checks[0].Status, v.Checks[0].Flaky = event.Flaky, []string{"TestClock"}
	}
	bodies = append(bodies, v, event.Turn{Ending: event.Judged, From: tree, To: tree, Files: v.Changed, Trace: d, Verdict: d})
	if turn%25 != 0 {
		return bodies
	}
	id := taskID(turn / 25)
	contract := event.NewContractVersion(id, "", event.Contract{Title: "A task", Requires: []event.Requirement{{ID: "R1", Proof: event.Proof{Check: "test"}}}})
	v.Task, v.Claim, v.Contract, v.Line = id, d, contract.Version, event.TaskLine(id)
	bodies = append(bodies, contract, event.Lease{Task: id, Until: time.Now()}, event.Claim{Task: id, Tree: tree}, v)
	if closed {
		bodies = append(bodies, event.Closure{Task: id, Decision: event.Done, Verdict: d})
	}
	return bodies
}
