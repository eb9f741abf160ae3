package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"slices"

	"surety/internal/disk"
	"surety/internal/event"
)

// Erase takes the bodies out of events, wherever this clone has them, and
// returns how many it found.
func (l *Ledger) Erase(events []event.Head) (int, error) {
	return l.rewrite(events, func(here Line) []byte {
		if here.Data == nil {
			return nil
		}
		return append(event.Withdraw(here.Raw), '\n')
	})
}

// Restore puts back the bodies that lines have and this clone lacks.
func (l *Ledger) Restore(lines []Line) (int, error) {
	var events []event.Head
	full := map[event.Digest][]byte{}
	for _, line := range lines {
		events, full[line.ID] = append(events, line.Head()), line.Raw
	}
	return l.rewrite(events, func(here Line) []byte {
		if here.Data != nil {
			return nil
		}
		return full[here.ID]
	})
}

// rewrite replaces the line of each of events for which change gives another.
func (l *Ledger) rewrite(events []event.Head, change func(here Line) []byte) (int, error) {
	if len(events) == 0 {
		return 0, nil
	}
	unlock, err := l.lock()
	if err != nil {
		return 0, err
	}
	defer unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.indexed(func() error { return nil }); err != nil {
		return 0, err
	}
	events = slices.Compact(slices.SortedFunc(slices.Values(events), func(a, b event.Head) int {
		return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.ID, b.ID))
	}))
	changed := map[event.Digest]bool{}
	for _, c := range l.chains {
		var edits []edit
		for _, h := range events {
			if h.Writer != c.Head.Writer || h.Seq < 1 {
				continue
			}
			err = errors.Join(err, c.checked(h.Seq, func(here Line, offset int64) bool {
				if raw := change(here); here.ID == h.ID && raw != nil {
					edits, changed[h.ID] = append(edits, edit{offset, int64(len(here.Raw)), raw}), true
				}
				return false
			}))
		}
		err = errors.Join(err, c.apply(edits))
	}
	if len(changed) > 0 {
		l.changed()
	}
	return len(changed), err
}

type edit struct {
	offset, length int64
	raw            []byte
}

// apply makes edits, which are in order, and leaves out a torn last line.
func (c *chain) apply(edits []edit) error {
	if len(edits) == 0 {
		return nil
	}
	old, err := os.ReadFile(c.path)
	if err != nil {
		return err
	}
	var next bytes.Buffer
	at := int64(0)
	for _, e := range edits {
		next.Write(old[at:e.offset])
		next.Write(e.raw)
		at = e.offset + e.length
	}
	next.Write(old[at:c.Size])
	return disk.WriteFile(c.path, next.Bytes(), 0o644)
}
