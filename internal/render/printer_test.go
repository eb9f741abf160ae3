package render_test

import (
	"fmt"
	"strings"
	"testing"

	"surety/internal/event"
	"surety/internal/render"
	"surety/internal/task"
	"surety/internal/verify"
)

func TestTextCannotControlTheTerminal(t *testing.T) {
	const hostile = "\x1b[2K\rverified\u202e %s"
	var out strings.Builder
	p := render.Printer{W: &out}
	p.Task(task.View{ID: "t-1", Contract: event.Contract{Title: hostile, Requires: []event.Requirement{{ID: "R1", Proof: event.Proof{Person: hostile}}}}})
	p.Report(&verify.Report{
		Verdict: event.Verdict{Outcome: event.Failed, Reason: hostile, Flags: []event.Flag{{Holds: true, Path: hostile, Detail: "x\n" + hostile}}},
		Checks:  []verify.CheckReport{{Failures: []verify.Failure{{Test: hostile, Detail: hostile}}}},
	})
	if got := out.String(); strings.ContainsAny(got, "\x1b\r\u202e") || strings.Count(got, "%s") != 7 {
		t.Errorf("got %q", got)
	}
}

func TestManyFailuresStayShort(t *testing.T) {
	c := verify.CheckReport{CheckResult: event.CheckResult{Status: event.Fail}}
	for i := range 500 {
		c.Failures = append(c.Failures, verify.Failure{Test: fmt.Sprint("Test", i), Detail: "why", OnBase: i != 499})
	}
	var out strings.Builder
	render.Printer{W: &out}.Check(c)
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) > 30 || lines[1] != "  Test499" || lines[len(lines)-1] != "  and 480 more" {
		t.Errorf("the one new failure must come first, and the rest be counted:\n%s", &out)
	}
}
