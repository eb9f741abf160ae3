package exchange

import (
	"reflect"
	"slices"
	"testing"

	"surety/internal/event"
	"surety/internal/ledger"
)

// spans maps the id of each span to it, and checks that each lies within its parent's trace.
func spans(t *testing.T, l *ledger.Ledger, q ledger.Query) map[string]span {
	t.Helper()
	lines, _ := exported[struct{ ResourceSpans []resourceSpans }](t, l, Options{Format: OTLP, Query: q})
	all := map[string]span{}
	for _, line := range lines {
		for _, s := range line.ResourceSpans[0].ScopeSpans[0].Spans {
			if _, twice := all[s.SpanID]; twice || len(s.TraceID) != 32 || len(s.SpanID) != 16 || s.Start > s.End || s.Start < 0 {
				t.Errorf("a bad span: %+v", s)
			}
			all[s.SpanID] = s
		}
	}
	for _, s := range all {
		if parent := all[s.Parent]; s.Parent != "" && (parent.TraceID != s.TraceID || parent.Start > s.Start) {
			t.Errorf("%+v does not fit under %+v", s, parent)
		}
	}
	return all
}

func TestSpansNestAsTheWorkDid(t *testing.T) {
	l := open(t, t.TempDir())
	contract := add(l, event.NewContractVersion("t-1", "", event.Contract{Title: "Greet"}))
	failed := passing()
	failed.Status, failed.Task = event.Fail, "t-1"
	first, second := add(l, failed), add(l, failed)
	verdict := add(l, event.Verdict{Task: "t-1", Outcome: event.Failed, Checks: []event.CheckResult{{Receipt: first, SecondRun: second}}})
	block := add(l, event.Block{Verdict: verdict})
	turn := add(l, event.Turn{Verdict: verdict})
	run := add(l, passing())
	fresh := add(l, event.Verdict{Outcome: event.Verified, Checks: []event.CheckResult{{Receipt: run}}})
	again := add(l, event.Verdict{Outcome: event.Held, Checks: []event.CheckResult{{Receipt: run, Reused: true}, {Receipt: run, Reused: true}}})
	add(l, event.Answer{})

	all := spans(t, l, ledger.Query{})
	of := func(id event.Digest) span { return all[string(id[:16])] }
	task := all[of(contract).Parent]
	if len(all) != 10 || task.Name != "task" || task.End != of(turn).End || of(turn).Parent != task.SpanID {
		t.Errorf("%d spans, with the task %+v and the turn %+v", len(all), task, of(turn))
	}
	for child, parent := range map[event.Digest]event.Digest{first: verdict, second: verdict, block: verdict, verdict: turn, run: fresh, fresh: "", again: ""} {
		if of(child).Name == "" || of(child).Parent != string(parent[:min(len(parent), 16)]) {
			t.Errorf("%+v is not under %q", of(child), parent)
		}
	}
	if s := of(run); s.End-s.Start != 1500e6 || s.TraceID == task.TraceID || !slices.Equal(of(again).Links, []spanRef{s.spanRef}) {
		t.Errorf("the run is %+v, and its reuse %+v", s, of(again))
	}
	for id, want := range map[event.Digest]int{first: statusError, verdict: statusError, run: statusOK, fresh: statusOK, again: 0} {
		if of(id).Status.Code != want {
			t.Errorf("%+v should have the status %d", of(id), want)
		}
	}
	if !reflect.DeepEqual(all, spans(t, l, ledger.Query{})) {
		t.Error("a second export differs")
	}
	if some := spans(t, l, ledger.Query{Key: event.TaskKey("t-1"), Types: []string{event.TypeReceipt}}); len(some) != 3 || some[of(first).SpanID].TraceID != task.TraceID {
		t.Errorf("a task's receipts alone are %+v", some)
	}
}

func TestOddReceiptsMakeSoundSpans(t *testing.T) {
	l := open(t, t.TempDir())
	for _, wall := range []int64{-1, 1<<63 - 1} {
		add(l, event.Receipt{Status: event.Pass, Grade: event.Observed, WallMS: wall})
	}
	all := spans(t, l, ledger.Query{})
	for _, s := range all {
		if s.Status.Code != 0 {
			t.Errorf("an observed pass has the status %d", s.Status.Code)
		}
	}
	if len(all) != 2 {
		t.Errorf("%d spans", len(all))
	}
}
