package exchange

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"surety/internal/event"
)

// spansPerLine keeps a line far below the size at which collectors refuse it.
const spansPerLine = 100

// OTLP/JSON spells enums as numbers, ids in hex, and 64-bit integers as strings.
const (
	kindInternal = 1
	statusOK     = 1
	statusError  = 2
)

type resourceSpans struct {
	Resource struct {
		Attributes []attribute `json:"attributes"`
	} `json:"resource"`
	ScopeSpans [1]struct {
		Scope struct {
			Name string `json:"name"`
		} `json:"scope"`
		Spans []span `json:"spans"`
	} `json:"scopeSpans"`
}

type spanRef struct {
	TraceID string `json:"traceId"`
	SpanID  string `json:"spanId"`
}

type span struct {
	spanRef
	Parent     string      `json:"parentSpanId,omitempty"`
	Name       string      `json:"name"`
	Kind       int         `json:"kind"`
	Start      int64       `json:"startTimeUnixNano,string"`
	End        int64       `json:"endTimeUnixNano,string"`
	Attributes []attribute `json:"attributes"`
	Links      []spanRef   `json:"links,omitempty"`
	Status     struct {
		Code    int    `json:"code,omitempty"`
		Message string `json:"message,omitempty"`
	} `json:"status"`
}

type attribute struct {
	Key   string   `json:"key"`
	Value anyValue `json:"value"`
}

type anyValue struct {
	String string `json:"stringValue,omitempty"`
	Int    string `json:"intValue,omitempty"`
}

func (x *exporter) traces(ctx context.Context) error {
	err := x.narrow(event.TypeReceipt, event.TypeVerdict, event.TypeTurn, event.TypeBlock,
		event.TypeContract, event.TypeLease, event.TypeClaim, event.TypeRequest, event.TypeAnswer, event.TypeClosure)
	if err != nil {
		return err
	}
	tree := &spanTree{x.ledger, map[spanID]node{}, map[string]*taskRoot{}, map[spanID]*taskRoot{}}
	err = x.walk(ctx, func(e event.Event) error {
		if body := e.Body(); body != nil {
			return tree.add(e, body)
		}
		x.leftOut++
		return nil
	})
	if err != nil {
		return err
	}
	x.out.open, x.out.shut = `{"resourceSpans":[`, "]}"
	var batch []span
	for _, task := range slices.Sorted(maps.Keys(tree.tasks)) {
		batch = append(batch, tree.taskSpan(tree.tasks[task]))
	}
	err = x.walk(ctx, func(e event.Event) (err error) {
		// What was appended since the first pass has no place in the tree.
		if _, placed := tree.nodes[spanOf(e.ID)]; placed {
			batch = append(batch, tree.eventSpan(e))
		}
		if len(batch) >= spansPerLine {
			batch, err = batch[:0], x.putSpans(batch)
		}
		return err
	})
	if err != nil {
		return err
	}
	return x.putSpans(batch)
}

func (x *exporter) putSpans(spans []span) error {
	var r resourceSpans
	r.Resource.Attributes = []attribute{{"service.name", anyValue{String: "surety"}}}
	r.ScopeSpans[0].Scope.Name = "surety"
	for some := range slices.Chunk(spans, spansPerLine) {
		r.ScopeSpans[0].Spans = some
		if err := x.out.put(r); err != nil {
			return err
		}
	}
	return nil
}

func (t *spanTree) ref(id spanID) spanRef { return spanRef{t.trace(id), id.String()} }

func (t *spanTree) newSpan(id spanID, name string, start, end int64) span {
	return span{spanRef: t.ref(id), Name: name, Kind: kindInternal, Start: start * 1e6, End: end * 1e6}
}

func (t *spanTree) taskSpan(root *taskRoot) span {
	s := t.newSpan(root.id, "task", root.start, root.end)
	s.text("task", root.task, "title", root.title, "decision", string(root.decision))
	return s
}

func (t *spanTree) eventSpan(e event.Event) span {
	n := t.nodes[spanOf(e.ID)]
	s := t.newSpan(spanOf(e.ID), e.Type, n.start, millis(e.Time))
	if n.parent != 0 {
		s.Parent = n.parent.String()
	}
	body := e.Body()
	if body == nil { // It was withdrawn between the passes.
		return s
	}
	s.text("event", string(e.ID), "task", taskOf(body), "actor.kind", string(e.Actor.Kind), "actor.name", e.Actor.Name,
		"actor.harness", e.Actor.Harness, "actor.model", e.Actor.Model, "actor.session", e.Actor.Session)
	s.describe(body)
	if v, ok := body.(event.Verdict); ok {
		for _, c := range v.Checks {
			if _, placed := t.nodes[spanOf(c.Receipt)]; placed && c.Reused && !slices.Contains(s.Links, t.ref(spanOf(c.Receipt))) {
				s.Links = append(s.Links, t.ref(spanOf(c.Receipt)))
			}
		}
	}
	return s
}

func (s *span) describe(body event.Body) {
	switch b := body.(type) {
	case event.Receipt:
		s.Name = strings.TrimSpace("run " + b.Check)
		s.text("command", b.Command, "tree", b.Tree, "status", string(b.Status), "grade", string(b.Grade), "purpose", string(b.Purpose))
		s.number("exit", int64(b.Exit))
		s.number("setup_ms", b.SetupMS)
		s.number("cpu_ms", b.CPUMS)
		if b.Tests != nil {
			s.number("tests.passed", int64(b.Tests.Passed))
			s.number("tests.failed", int64(b.Tests.Failed))
			s.number("tests.skipped", int64(b.Tests.Skipped))
		}
		s.judge(b.Status == event.Pass && b.Grade == event.CleanRun, b.Status != event.Pass && b.Status != event.Deferred, cmp.Or(b.Why, string(b.Status)))
	case event.Verdict:
		s.text("verdict", string(b.Outcome), "reason", b.Reason, "tree", b.Tree, "base", b.Base, "stage", string(b.Stage), "branch", b.Branch)
		s.judge(b.Outcome.OK(), b.Outcome != event.Held, b.Reason)
	case event.Turn:
		s.text("ending", string(b.Ending), "verdict", string(b.Outcome), "tree", b.To)
		s.number("commands", int64(b.Commands))
		s.number("blocks", int64(b.Blocks))
	case event.Request:
		s.text("request", b.ID(), "kind", string(b.Kind))
	case event.Answer:
		s.text("request", b.ID(), "kind", string(b.Kind), "decision", decisionOf(b))
	case event.Closure:
		s.text("decision", string(b.Decision))
	}
}

// judge leaves the status unset for what is neither good nor bad.
func (s *span) judge(good, bad bool, why string) {
	if good {
		s.Status.Code = statusOK
	} else if bad {
		s.Status.Code, s.Status.Message = statusError, why
	}
}

// text adds attributes from pairs of a name and a value, unless that is empty.
func (s *span) text(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			s.Attributes = append(s.Attributes, attribute{"surety." + pair[0], anyValue{String: pair[1]}})
		}
	}
}

func (s *span) number(name string, n int64) {
	s.Attributes = append(s.Attributes, attribute{"surety." + name, anyValue{Int: strconv.FormatInt(n, 10)}})
}
