package ledger

import (
	"fmt"
	"os"

	"surety/internal/disk"
	"surety/internal/event"
)

// Heads returns the newest event of each chain, by the chain's name.
func (l *Ledger) Heads() (map[string]event.Head, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	heads := map[string]event.Head{}
	err := l.indexed(func() error {
		for name, c := range l.chains {
			if c.Head.Seq > 0 {
				heads[name] = c.Head
			}
		}
		return nil
	})
	return heads, err
}

// Lines calls each for the events of the chain name from seq on, having checked
// them, until it returns false. It must not use the ledger.
func (l *Ledger) Lines(name string, seq int64, each func(Line) bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.indexed(func() error { return nil }); err != nil {
		return err
	}
	return l.chain(name).checked(seq, func(line Line, _ int64) bool { return each(line) })
}

func (c *chain) checked(seq int64, each func(line Line, offset int64) bool) error {
	var damage *Problem
	cursor := NewCursor(c.name, seq)
	err := c.lines(seq, func(raw []byte, offset int64) bool {
		var line Line
		line, damage = cursor.Next(raw)
		return damage == nil && each(line, offset)
	})
	if damage != nil {
		damage.Chain, damage.File = c.name, c.path
		return damage
	}
	return err
}

// An Overlap is how lines from another copy of a chain stand to the one here.
type Overlap struct {
	// New counts the events that were not here.
	New int
	// Fork is the first seq at which the two have different events, or 0. Kept
	// is true if what is here from there on has been set beside the chain before.
	Fork int64
	Kept bool
	// Blank are the events that have a body only here, and Full only there.
	Blank, Full []Line
	// shared is how many bytes of the chain come before the fork.
	shared int64
}

// Compare sets runs of consecutive, checked lines beside the chains that they are
// keyed by. Each chain must hold the event before its run.
func (l *Ledger) Compare(runs map[string][]Line) (map[string]Overlap, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.eachRun(runs, l.compare)
}

func (l *Ledger) eachRun(runs map[string][]Line, do func(name string, lines []Line) (Overlap, error)) (map[string]Overlap, error) {
	overlaps, err := map[string]Overlap{}, l.indexed(func() error { return nil })
	for name, lines := range runs {
		if err == nil {
			overlaps[name], err = do(name, lines)
		}
	}
	return overlaps, err
}

func (l *Ledger) compare(name string, lines []Line) (o Overlap, err error) {
	c, first := l.chain(name), lines[0]
	joins, n := first.Seq == c.Head.Seq+1 && first.Prev == c.Head.ID, 0
	err = c.checked(first.Seq, func(here Line, offset int64) bool {
		joins = joins || here.Prev == first.Prev
		switch there := lines[n]; {
		case here.ID != there.ID:
			o.Fork, o.Kept, o.shared = here.Seq, l.chains[c.forkName()] != nil, offset
			return false
		case here.Data != nil && there.Data == nil:
			o.Blank = append(o.Blank, here)
		case here.Data == nil && there.Data != nil:
			o.Full = append(o.Full, there)
		}
		n++
		return n < len(lines)
	})
	if err == nil && !joins {
		err = fmt.Errorf("%s does not hold the event before %d; try again", c.path, first.Seq)
	}
	o.New = len(lines) - n
	return o, err
}

// forkName is by the head, so a file of that name holds all that c does.
func (c *chain) forkName() string { return c.Head.Writer + "-" + string(c.Head.ID[:16]) }

// Merge is Compare, and adds the events that are new. At a fork the other copy
// takes the chain's name, and what was here goes on under another, so no event
// is lost and no id changes.
func (l *Ledger) Merge(runs map[string][]Line) (map[string]Overlap, error) {
	unlock, err := l.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.changed()
	return l.eachRun(runs, l.merge)
}

func (l *Ledger) merge(name string, lines []Line) (Overlap, error) {
	o, err := l.compare(name, lines)
	if err != nil || o.New == 0 {
		return o, err
	}
	c := l.chain(name)
	// What others wrote under this clone's name must not pass for its own.
	if err := l.retire(c.Head.Writer); err != nil {
		return o, err
	}
	var data []byte
	for _, line := range lines[len(lines)-o.New:] {
		data = append(data, line.Raw...)
	}
	if o.Fork == 0 {
		return o, c.extend(data, l.asideDir())
	}
	whole, err := os.ReadFile(c.path)
	if err == nil && !o.Kept {
		err = disk.WriteFile(l.chainPath(c.forkName()), whole[:c.Size], 0o644)
	}
	if err != nil {
		return o, err
	}
	return o, disk.WriteFile(c.path, append(whole[:o.shared], data...), 0o644)
}
