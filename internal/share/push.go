package share

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"surety/internal/event"
	"surety/internal/git"
	"surety/internal/ledger"
	"surety/internal/redact"
)

// A pushError is the remote's no, or its silence.
type pushError struct{ error }

// due returns, for each chain that the remote lacks some of, the first such event.
func (v *visit) due() (map[string]int64, error) {
	heads, err := v.w.Ledger.Heads()
	due := map[string]int64{}
	for name, head := range heads {
		from := int64(1)
		if r := v.readings[name]; r != nil {
			from = cmp.Or(v.forks[name], r.stale, r.cursor.Head.Seq+1)
		}
		if from <= head.Seq {
			due[name] = from
		}
	}
	// Damage past all that this clone has stays for a clone that has more, unless none will.
	for name, r := range v.readings {
		if r.damaged && due[name] == 0 && (r.junk || r.problem.Within(v.lost)) {
			due[name] = max(heads[name].Seq, 1)
		}
	}
	return due, err
}

// sent is a chain as a push leaves it.
type sent struct {
	head event.Head
	prev event.Digest
	// events counts those that the remote did not have.
	events int
}

// anew reports whether the ref has to lose its history, which holds a withdrawn body.
func (v *visit) anew() bool { return v.leaked+v.memory.Exposed > 0 && v.tip != "" && !v.gentle }

func (v *visit) push(ctx context.Context) error {
	due, err := v.due()
	switch {
	case err != nil:
		return err
	case v.look:
		return v.preview(due)
	case len(due) == 0 && !v.anew():
		return v.remember(nil, nil)
	}
	v.say("pushing the ledger to")
	draft, err := v.peer.Draft(ctx, v.tip, v.anew(), "Add to the Surety ledger")
	if err != nil {
		return err
	}
	defer draft.Close()
	draft.Put(markerPath, []byte(marker))
	chains := map[string]sent{}
	for _, name := range slices.Sorted(maps.Keys(due)) {
		if chains[name], err = v.write(draft, name, due[name]); err != nil {
			return err
		}
	}
	commit, err := draft.Commit(ctx)
	if err != nil {
		return err
	}
	if err := v.peer.Push(ctx, commit, v.tip); err != nil {
		return pushError{err}
	}
	for _, s := range chains {
		v.result.Pushed += s.events
	}
	if v.memory.Exposed += v.leaked; !v.gentle {
		v.result.Erased, v.memory.Exposed = v.memory.Exposed, 0
	}
	segments, err := v.segmentsAt(ctx, commit)
	if err != nil {
		return err
	}
	return v.remember(chains, segments)
}

// write puts the chain name in the draft, from the segment of the event from on.
func (v *visit) write(draft *git.Draft, name string, from int64) (s sent, err error) {
	has := int64(0)
	if r := v.readings[name]; r != nil {
		has = r.cursor.Head.Seq
		for _, old := range r.segments {
			if old.first >= firstOf(from) {
				draft.Delete(old.Path)
			}
		}
	}
	var content []byte
	flush := func() {
		if len(content) > 0 {
			draft.Put(segmentPath(name, firstOf(s.head.Seq)), content)
		}
		content = content[:0]
	}
	err = v.w.Ledger.Lines(name, firstOf(from), func(line ledger.Line) bool {
		if line.Seq == firstOf(line.Seq) {
			flush()
			s.prev = line.Prev
		}
		if s.head, content = line.Head(), append(content, v.outgoing(line).Raw...); line.Seq > has {
			s.events++
		}
		return true
	})
	flush()
	return s, err
}

// remember notes that the remote has all that this clone meant to give it.
func (v *visit) remember(chains map[string]sent, segments map[string][]segment) error {
	for name, s := range chains {
		k := known{Head: s.head, Prev: s.prev}
		k.Closed, k.Last = identify(segments[name])
		if v.memory.Chains[name] = k; s.head.Seq == 0 {
			delete(v.memory.Chains, name)
		}
	}
	// A chain that was written anew has its old events in a fork there by now.
	for name, k := range v.memory.Chains {
		if r := v.readings[name]; k.Lost.Seq > 0 && !r.damaged && (r.problem.Within(v.lost) || v.holdsAnywhere(k.Lost)) {
			k.Lost = event.Head{}
			v.memory.Chains[name] = k
		}
	}
	v.memory.Erased = nil
	for _, h := range v.checked {
		v.memory.Erased = append(v.memory.Erased, h.ID)
	}
	return v.memory.save(v.place.memoryPath(v.w))
}

func (v *visit) holdsAnywhere(h event.Head) bool {
	v.heads, _ = v.w.Ledger.Heads() // With none, nothing is found.
	for name, head := range v.heads {
		if head.Writer == h.Writer {
			if holds, err := v.holds(name, h); holds && err == nil {
				return true
			}
		}
	}
	return false
}

func (v *visit) preview(due map[string]int64) error {
	for name, from := range due {
		has := int64(0)
		if r := v.readings[name]; r != nil {
			has = min(r.cursor.Head.Seq, cmp.Or(v.forks[name], 1<<62)-1)
		}
		if err := v.w.Ledger.Lines(name, from, func(line ledger.Line) bool {
			if line = v.outgoing(line); line.Seq > has || v.blank[line.ID] && line.Data != nil {
				v.result.Outgoing = append(v.result.Outgoing, line.Event)
			}
			return true
		}); err != nil {
			return err
		}
	}
	slices.SortFunc(v.result.Outgoing, event.Compare)
	v.result.Outgoing = slices.CompactFunc(v.result.Outgoing, func(a, b event.Event) bool { return a.ID == b.ID })
	v.result.Pushed, v.result.Erased = len(v.result.Outgoing), v.leaked
	return nil
}

func (v *visit) explain(refusal pushError) error {
	hint := "if the host refuses " + v.place.Ref + ", set `sync: {ref: refs/heads/surety-ledger}` in the config; with no right to push, use `surety sync --fetch-only`"
	return fmt.Errorf("push the ledger to %s: %s\nevery event is still in this clone; %s", v.place, redact.Text(refusal.Error()), hint)
}

// pushGently follows a refused attempt to start the ref anew. Events still get
// through, without the withdrawn bodies, and every later sync tries again.
func (v *visit) pushGently(ctx context.Context, refusal pushError) error {
	v.gentle = true
	if err := v.push(ctx); err != nil {
		return v.explain(pushError{err})
	}
	return fmt.Errorf("push the ledger to %s: %s\nall events were shared, but a withdrawn body is still in the ref's history; allow a forced push to %s, or delete that ref there, and sync again",
		v.place, redact.Text(refusal.Error()), v.place.Ref)
}
