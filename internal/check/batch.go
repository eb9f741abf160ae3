package check

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"surety/internal/event"
	"surety/internal/report"
	"surety/internal/sandbox"
	"surety/internal/units"
)

// A batch is one invocation of a check's command.
type batch struct {
	Result
	output    []byte
	processes []sandbox.Process
	noReport  bool
}

// carryOut runs what is due, in one invocation where it can, and fills in the
// result from that and from the passes that stand.
func (p *plan) carryOut(ctx context.Context) ([]byte, error) {
	if p.hopeless() {
		p.result.Status, p.result.Why = event.Deferred, "the units that have to run take longer than the time allowed"
		return nil, nil
	}
	for due := p.due(); len(due) > 0; due = p.due() {
		if p.apart {
			due = due[:1]
		}
		args, err := p.graph.Args(unitsOf(due))
		if err != nil {
			p.runAll(err.Error())
			p.startOver()
			continue
		}
		b, err := p.invoke(ctx, args, p.watch(p.graph.Toolchain))
		if err != nil {
			return nil, err
		}
		p.result.WallMS, p.result.CPUMS = p.result.WallMS+b.WallMS, p.result.CPUMS+b.CPUMS
		if p.sort(&b, due); len(due) < len(p.steps) && p.reconsider(&b, due) {
			p.startOver()
			continue
		}
		if p.batches = append(p.batches, b); b.Status != event.Pass && b.Status != event.Fail {
			break
		}
		p.learn(b, due)
	}
	return p.merge()
}

// reconsider looks at a run of only some units, and reports whether more have
// to run with them instead.
func (p *plan) reconsider(b *batch, ran []*step) bool {
	if p.inDoubt(b, ran) {
		p.runAll("a run of fewer units gave no clear result")
		return true
	}
	if p.next.Namesakes = p.namesakes(b); p.next.Namesakes != "" {
		p.runAll(p.next.Namesakes)
		return true
	}
	// A failure that goes away without its neighbours may be their doing, and no flake.
	failing := b.Failures()
	if p.job.Purpose != event.OnSecondRun || len(p.witnesses) == 0 || len(failing) > 0 && slices.Equal(Names(failing), p.witnesses[0].receipt.Failed) {
		return false
	}
	return p.rerun("it ran beside a failure that did not come again", func(s *step) bool {
		run, ok := p.witnesses[0].Units[s.Name]
		return ok && run.Receipt == ""
	})
}

// namesakes looks for a test of b that another unit has too.
func (p *plan) namesakes(b *batch) string {
	if !p.graph.Separable {
		return "" // Its report names the unit of each test.
	}
	unitOf := map[string]string{}
	for _, c := range b.List {
		unitOf[c.ID()] = c.Unit
	}
	for _, s := range p.steps {
		for _, c := range s.cases {
			if other, ok := unitOf[c.ID()]; ok && other != s.Name {
				return fmt.Sprintf("%s and %s both have a test %q", s.Name, other, c.ID())
			}
		}
	}
	return ""
}

func (p *plan) startOver() {
	p.batches = nil
	clear(p.next.Units)
	clear(p.next.Reads)
}

func unitsOf(steps []*step) []units.Unit {
	list := make([]units.Unit, len(steps))
	for i, s := range steps {
		list[i] = s.Unit
	}
	return list
}

// sort gives each case its unit.
func (p *plan) sort(b *batch, ran []*step) {
	known := map[string]string{}
	for i := range b.List {
		c := &b.List[i]
		switch unit, ok := known[c.Suite]; {
		case len(ran) == 1 && p.graph.Separable:
			c.Unit = ran[0].Name
		case ok && c.Suite != "":
			c.Unit = unit
		default:
			c.Unit = p.graph.UnitOfCase(*c)
			known[c.Suite] = c.Unit
		}
	}
}

// inDoubt reports whether a run of only some units may have gone wrong for that
// reason. It forgives them having no tests: the others may have.
func (p *plan) inDoubt(b *batch, ran []*step) bool {
	if b.Exit == 0 && (RanNothing(b.Receipt) || b.noReport) {
		b.Status, b.Why = event.Pass, ""
	}
	asked := map[string]bool{"": true}
	for _, s := range ran {
		asked[s.Name] = true
	}
	return b.Status == event.Fail && p.check.ListsTests() && len(b.Failed) == 0 ||
		slices.ContainsFunc(b.List, func(c report.Case) bool { return !asked[c.Unit] })
}

// learn notes what a batch showed of each of its units.
func (p *plan) learn(b batch, ran []*step) {
	cases := map[string][]report.Case{}
	for _, c := range b.List {
		cases[c.Unit] = append(cases[c.Unit], c)
	}
	placed := len(cases[""]) == 0
	p.next.Apart = p.next.Apart || !placed && p.graph.Separable && p.check.ListsTests()
	whole := placed && (b.Status == event.Pass || len(b.Failed) > 0 && p.graph.Finished(b.Exit, b.output, b.List))
	seen := p.graph.Observe(unitsOf(ran), b.processes)
	shared, share := p.next.put(seen.Shared), b.WallMS/int64(len(ran))
	p.next.Tangle = cmp.Or(p.next.Tangle, seen.Tangle)
	for _, s := range ran {
		run := unitRun{Key: s.Key, Tree: p.result.Tree, Reads: []event.Digest{p.next.put(seen.Own[s.Name]), shared}, MS: share, Runs: s.last.Runs + 1}
		if s.cases = cases[s.Name]; s.last.Runs > 0 {
			run.MS = min(share, s.last.MS)
		}
		// The cause of a failure to build may lie outside the unit's key.
		if failures := report.Failures(s.cases); slices.ContainsFunc(failures, func(c report.Case) bool { return !c.Unbuilt() }) {
			run.Status = event.Fail
		} else if whole && len(failures) == 0 {
			run.Status = event.Pass
		}
		p.next.Units[s.Name] = run
	}
	if failures := b.Failures(); len(failures) > 0 {
		p.rerun("it imports a package that does not build", func(s *step) bool { return p.graph.Implicated(s.Unit, failures) })
	}
	if len(ran) == len(p.steps) && !slices.ContainsFunc(b.List, report.Case.IsRepeat) {
		p.next.Namesakes = ""
	}
}

// merge makes one result of the batches and the passes that were reused.
func (p *plan) merge() (output []byte, err error) {
	r, batches := p.result, p.batches
	r.Status, r.Reused, r.UnitCounts = event.Pass, len(batches) == 0, &event.UnitCounts{Ran: len(p.steps)}
	for _, b := range batches {
		if b.Status != event.Pass && (r.Status == event.Pass || b.Status != event.Fail) {
			r.Status, r.Why, r.Exit = b.Status, b.Why, b.Exit
		}
		r.Containment, r.Tolerated = b.Containment, cmp.Or(b.Tolerated, r.Tolerated)
		r.List, output = append(r.List, b.List...), append(output, b.output...)
	}
	for _, s := range p.steps {
		unit := UnitResult{Name: s.Name, Why: s.why}
		if s.from != nil {
			run := s.from.Units[s.Name]
			r.UnitCounts.Ran, r.UnitCounts.Reused = r.UnitCounts.Ran-1, r.UnitCounts.Reused+1
			run.Receipt = cmp.Or(run.Receipt, s.from.id)
			for _, id := range run.Reads {
				p.next.Reads[id] = s.from.Reads[id]
			}
			if p.next.Units[s.Name], unit.Receipt, r.List = run, run.Receipt, append(r.List, s.cases...); r.Reused {
				r.Containment = s.from.receipt.Containment
			}
		}
		unit.Passed = p.next.Units[s.Name].Status == event.Pass
		r.Units = append(r.Units, unit)
	}
	if r.Status != event.Pass && r.Status != event.Fail {
		r.Tests, r.Failed = batches[len(batches)-1].Tests, batches[len(batches)-1].Failed
	} else if r.count(p.check); r.Status == event.Pass && p.check.ListsTests() && r.Tests.Ran() == 0 {
		r.Status, r.Why = event.Fail, noTests
	}
	if len(p.next.Units) == 0 {
		return output, nil
	}
	blob, err := json.Marshal(p.next)
	if err == nil {
		r.Evidence, err = p.w.Ledger.PutBlob(blob)
	}
	return output, err
}
