package ledger

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"surety/internal/event"
)

// A Query selects events. Its zero value selects all.
type Query struct {
	Types []string
	Key   event.Key
	// Local keeps only events that this clone wrote.
	Local bool
	// Last keeps only the newest so many.
	Last int
}

// A place is where an event's line is.
type place struct {
	lamport        int64
	writer         string
	offset, length int64
}

// Find returns the events that match q, oldest first. It sees every append that
// returned before it was called, and checks each event that it returns.
func (l *Ledger) Find(q Query) (found []event.Event, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own := ""
	if q.Local {
		if own, err = l.writer(); own == "" {
			return nil, err
		}
	}
	err = l.indexed(func() error {
		places, err := l.places(q, own)
		if err == nil {
			found, err = l.load(places)
		}
		return err
	})
	return found, err
}

func (l *Ledger) places(q Query, writer string) (places []place, err error) {
	types := slices.Compact(slices.Sorted(slices.Values(q.Types)))
	if q.Types == nil {
		err = l.db.query("SELECT type FROM types", func(s *sqlite3.Stmt) { types = append(types, s.ColumnText(0)) })
	}
	for _, kind := range types {
		err = cmp.Or(err, l.db.query(`SELECT lamport, writer, offset, length FROM places WHERE key = ?1 AND ?2 IN ('', writer)
			ORDER BY lamport DESC, writer DESC LIMIT ?3`, func(s *sqlite3.Stmt) {
			places = append(places, place{s.ColumnInt64(0), s.ColumnText(1), s.ColumnInt64(2), s.ColumnInt64(3)})
		}, number(hashOf(kind, q.Key)), text(writer), number(int64(cmp.Or(q.Last, -1)))))
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.lamport, b.lamport), cmp.Compare(a.writer, b.writer))
	})
	if q.Last > 0 {
		places = places[max(len(places)-q.Last, 0):]
	}
	return places, err
}

func (l *Ledger) load(places []place) (events []event.Event, err error) {
	files := map[string]*os.File{}
	defer func() {
		for _, f := range files {
			err = errors.Join(err, f.Close())
		}
	}()
	for _, p := range places {
		if files[p.writer] == nil {
			f, err := os.Open(l.newChain(p.writer).path)
			if err != nil {
				return nil, errStale
			}
			files[p.writer] = f
		}
		e, ok := eventAt(files[p.writer], p.offset, p.length)
		if !ok || e.Lamport != p.lamport {
			return nil, errStale
		}
		events = append(events, e)
	}
	return events, nil
}

// Subjects returns, sorted, the keys that begin with prefix and that events have
// marked; with open, only those whose newest mark left them open.
func (l *Ledger) Subjects(prefix event.Key, open bool) (keys []event.Key, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sql := "SELECT key FROM subjects WHERE key >= ?1 AND key < ?1 || x'ff' ORDER BY key"
	if open {
		sql = "SELECT key FROM subjects INDEXED BY open_subjects WHERE open AND key >= ?1 AND key < ?1 || x'ff' ORDER BY key"
	}
	err = l.indexed(func() error {
		keys = nil
		return l.db.query(sql, func(s *sqlite3.Stmt) { keys = append(keys, event.Key(s.ColumnText(0))) }, text(prefix))
	})
	return keys, err
}

// Check reads every chain from its start, trusting nothing to the index, and
// returns the number of events or the first damage.
func (l *Ledger) Check() (events int64, err error) {
	files, err := l.files()
	for writer := range files {
		c := l.newChain(writer)
		_, damage := c.read(0, nil)
		events, err = events+c.Head.Seq, errors.Join(err, damage)
	}
	return events, err
}
