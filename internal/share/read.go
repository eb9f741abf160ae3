package share

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"surety/internal/event"
	"surety/internal/ledger"
)

// batchSize bounds the bytes of segments that are in memory at once.
const batchSize = 16 << 20

// A reading is the remote's copy of one chain, as far as it has been checked.
type reading struct {
	name     string
	segments []segment
	// unread are the last of segments.
	unread []segment
	cursor ledger.Cursor
	prev   event.Digest // the event before the segment of the head
	was    known
	// problem ends the reading if it is damage.
	problem *ledger.Problem
	damaged bool
	// junk is true if no event follows the damage, so that nothing goes with it.
	junk bool
	// stale is the first event that the remote has to be given anew, or 0.
	stale int64
	// ahead is true once it has gone beyond what this clone has, unmerged.
	ahead bool
}

// report keeps the first problem of a chain, since the rest follow from it.
func (r *reading) report(harm ledger.Harm, seq int64, format string, args ...any) {
	if r.problem == nil {
		r.problem = &ledger.Problem{Harm: harm, Seq: seq, Detail: fmt.Sprintf(format, args...)}
	}
}

func (r *reading) staleFrom(seq int64) {
	if r.stale == 0 || seq < r.stale {
		r.stale = seq
	}
}

// plan finds what has to be read of each chain: nothing that is as it was when
// both sides last agreed on it, and all of the writers in anew.
func (v *visit) plan(chains map[string][]segment, anew map[string]bool) error {
	for name := range v.memory.Chains {
		if chains[name] == nil {
			chains[name] = []segment{}
		}
	}
	v.readings = map[string]*reading{}
	for name, segments := range chains {
		was := v.memory.Chains[name]
		r := &reading{name: name, segments: segments, unread: segments, cursor: ledger.NewCursor(name, 1), was: was}
		v.readings[name] = r
		n := int((firstOf(was.Head.Seq)-1)/perSegment) + 1
		if was.Last == "" || len(segments) < n || anew[ledger.WriterOf(name)] {
			continue
		}
		closed, last := identify(segments[:n])
		if holds, err := v.holds(name, was.Head); err != nil {
			return err
		} else if !holds || closed != was.Closed {
			continue
		}
		// The last segment is read again before it is added to.
		if r.prev = was.Prev; last == was.Last && len(segments) == n && v.heads[name] == was.Head {
			r.unread, r.cursor.Head = nil, was.Head
		} else {
			r.unread, r.cursor = segments[n-1:], ledger.NewCursor(name, firstOf(was.Head.Seq))
			r.cursor.Head.ID = was.Prev
		}
	}
	return nil
}

// holds reports whether the chain name has the event h here.
func (v *visit) holds(name string, h event.Head) (found bool, err error) {
	if head := v.heads[name]; head.Seq <= h.Seq {
		return head == h, nil
	}
	err = v.w.Ledger.Lines(name, h.Seq, func(line ledger.Line) bool {
		found = line.ID == h.ID
		return false
	})
	return found, err
}

// readAll checks all that is unread, and sets it beside the chains here.
func (v *visit) readAll(ctx context.Context) error {
	for {
		var ids []string
		var owners []*reading
		size := int64(0)
		for _, name := range slices.Sorted(maps.Keys(v.readings)) {
			r := v.readings[name]
			for _, s := range r.unread {
				if s.Size > maxSegment || size > 0 && size+s.Size > batchSize {
					break
				}
				ids, owners, size = append(ids, s.ID), append(owners, r), size+s.Size
			}
		}
		if len(ids) == 0 {
			break
		}
		contents, err := v.w.Repo.Read(ctx, ids...)
		if err != nil {
			return err
		}
		runs := map[string][]ledger.Line{}
		for i, r := range owners {
			runs[r.name] = r.take(contents[i], runs[r.name])
		}
		if err := v.meet(runs); err != nil {
			return err
		}
	}
	for _, r := range v.readings {
		r.finish()
	}
	return nil
}

// take checks the next segment, and adds what is intact of it to lines.
func (r *reading) take(content []byte, lines []ledger.Line) []ledger.Line {
	if r.damaged {
		return lines
	}
	first, rest := r.unread[0].first, content
	r.unread = r.unread[1:]
	for raw := range bytes.Lines(content) {
		rest = rest[len(raw):]
		next := r.cursor
		line, damage := next.Next(raw)
		if damage == nil && firstOf(line.Seq) != first {
			damage = &ledger.Problem{Harm: ledger.Reordered, Seq: line.Seq, Detail: "it is in the wrong file"}
		}
		if damage != nil {
			r.problem, r.damaged, r.unread = damage.Given(bufio.NewReader(bytes.NewReader(rest))), true, nil
			r.staleFrom(damage.Seq)
			r.junk = first == r.segments[len(r.segments)-1].first && !bytes.Contains(slices.Concat(raw, rest), []byte(`"header"`))
			damage.Missing = event.Head{Writer: r.cursor.Head.Writer, Seq: damage.Seq}
			return slices.DeleteFunc(lines, func(l ledger.Line) bool { return l.Seq >= damage.Seq })
		}
		if r.cursor, lines = next, append(lines, line); line.Seq == first {
			r.prev = line.Prev
		}
		if seen := r.was.furthest(); line.Seq == seen.Seq && line.ID != seen.ID {
			r.report(ledger.Rewound, line.Seq, "it was %s when this clone last looked, and the chain has been written anew since", event.Short(seen.ID))
		}
	}
	return lines
}

func (r *reading) finish() {
	next := r.cursor.Head.Seq + 1
	if len(r.unread) > 0 {
		r.report(ledger.Altered, next, "its file is over the limit of %d MiB", maxSegment>>20)
		r.damaged = true
	}
	if seen := r.was.furthest(); seen.Seq >= next {
		r.report(ledger.Rewound, next, "the chain ends before it, but reached event %d when this clone last looked", seen.Seq)
		r.problem.Missing = seen
	}
}

// meet sets checked lines beside the chains here, and merges them unless the
// visit only looks.
func (v *visit) meet(runs map[string][]ledger.Line) error {
	for name, lines := range runs {
		for _, line := range lines {
			v.noteWithdrawal(line.Event)
		}
		if len(lines) == 0 || v.readings[name].ahead || v.unreadable {
			v.result.Fetched += len(lines)
			delete(runs, name)
		}
	}
	if len(runs) == 0 {
		return nil
	}
	join := v.w.Ledger.Merge
	if v.look {
		join = v.w.Ledger.Compare
	}
	overlaps, err := join(runs)
	for name, o := range overlaps {
		r := v.readings[name]
		v.result.Fetched, r.ahead = v.result.Fetched+o.New, v.look && o.New > 0
		for _, line := range o.Blank {
			v.blank[line.ID] = true
			v.onlyHere = append(v.onlyHere, met{r, line})
		}
		for _, line := range o.Full {
			v.onlyThere = append(v.onlyThere, met{r, line})
		}
		if o.Fork > 0 && !o.Kept {
			r.report(ledger.Forked, o.Fork, "two clones have written it under one name, as a restored or copied disk does; both branches are kept")
			if v.look {
				v.forks[name] = o.Fork
			}
		}
	}
	return err
}

// known returns what to remember of the chain while the remote has it as it was read.
func (r *reading) known() known {
	k := known{Head: r.cursor.Head, Prev: r.prev}
	if r.problem != nil && r.problem.Harm != ledger.Forked && r.was.furthest().Seq >= k.Head.Seq {
		k.Lost = r.was.furthest()
	}
	if r.damaged {
		k.Head = event.Head{}
	} else if r.stale == 0 && k.Lost.Seq == 0 {
		k.Closed, k.Last = identify(r.segments)
	}
	return k
}
