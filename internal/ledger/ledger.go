// Package ledger keeps the record: the hash chains of events, and the local
// blobs and trace that events point to. docs/ledger.md specifies the files.
package ledger

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"surety/internal/disk"
	"surety/internal/event"
)

// lockWait bounds the wait for the append lock, which is held for milliseconds.
const lockWait = 30 * time.Second

// A Ledger is the record of one clone. It is safe for concurrent use, and any
// number of processes may have it open.
type Ledger struct {
	dir string

	mu     sync.Mutex
	chains map[string]*chain // by writer
	events []event.Event     // in order
	keys   map[event.Digest][]event.Key
}

// Open returns the ledger in dir. Nothing is read or created until it is used.
func Open(dir string) *Ledger {
	return &Ledger{dir: dir, chains: map[string]*chain{}, keys: map[event.Digest][]event.Key{}}
}

// A Query selects events. Its zero value selects all.
type Query struct {
	Types []string
	Key   event.Key
	// Local keeps only events that this clone wrote.
	Local bool
	// Last keeps only the newest so many.
	Last int
}

// Find returns the events that match q, oldest first. It takes no lock, and
// sees every append that returned before it was called.
func (l *Ledger) Find(q Query) ([]event.Event, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.catchUp(); err != nil {
		return nil, err
	}
	own, err := l.writer()
	if err != nil {
		return nil, err
	}
	var found []event.Event
	for _, e := range slices.Backward(l.events) {
		if q.Last > 0 && len(found) == q.Last {
			break
		}
		if (q.Types == nil || slices.Contains(q.Types, e.Type)) && (!q.Local || e.Writer == own) && l.about(e, q.Key) {
			found = append(found, e)
		}
	}
	slices.Reverse(found)
	return found, nil
}

func (l *Ledger) about(e event.Event, key event.Key) bool {
	if key == "" {
		return true
	}
	keys, ok := l.keys[e.ID]
	if !ok {
		if body := e.Body(); body != nil {
			keys = body.Keys()
		}
		l.keys[e.ID] = keys
	}
	return slices.Contains(keys, key)
}

// A Draft is an event that has no place in the chain yet.
type Draft struct {
	Actor event.Actor
	Body  event.Body
}

// Append records one event. Once it returns nil the event survives a crash.
func (l *Ledger) Append(actor event.Actor, body event.Body) (event.Event, error) {
	events, err := l.Update(func() ([]Draft, error) { return []Draft{{actor, body}}, nil })
	if err != nil {
		return event.Event{}, err
	}
	return events[0], nil
}

// Update records what decide returns, with no other append in between what
// decide finds and what it drafts. Every writer waits meanwhile, so decide
// should only call Find and compute.
func (l *Ledger) Update(decide func() ([]Draft, error)) ([]event.Event, error) {
	// Do the bulk of the reading before other writers have to wait for it.
	if _, err := l.Find(Query{Last: 1}); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), lockWait, errors.New("another process has held the ledger's lock for too long"))
	defer cancel()
	unlock, err := disk.Lock(ctx, filepath.Join(l.dir, "ledger.lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	drafts, err := decide()
	if err != nil || len(drafts) == 0 {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	events, err := l.write(drafts)
	if err != nil {
		return nil, fmt.Errorf("append to the ledger: %w", err)
	}
	return events, nil
}

func (l *Ledger) write(drafts []Draft) ([]event.Event, error) {
	own, err := l.writer()
	if err == nil && own == "" {
		own = randomHex(8)
		err = disk.WriteFile(filepath.Join(l.dir, "writer"), []byte(own+"\n"), 0o644)
	}
	if err = errors.Join(err, l.catchUp()); err != nil {
		return nil, err
	}
	c := l.chain(own)
	h := event.Header{Writer: own, Seq: c.head.Seq, Prev: c.head.ID, Seen: l.unseen(c), Time: time.Now()}
	if n := len(l.events); n > 0 {
		h.Lamport = l.events[n-1].Lamport
	}
	var lines []byte
	var events []event.Event
	for _, d := range drafts {
		h.Seq++
		h.Lamport++
		h.Actor = d.Actor
		e, line, err := event.Format(h, randomHex(16), d.Body)
		if err != nil {
			return nil, err
		}
		lines = append(append(lines, line...), '\n')
		events = append(events, e)
		h.Prev, h.Seen = e.ID, nil
	}
	return events, c.extend(lines, filepath.Join(l.dir, "torn"))
}

// unseen returns the heads of other writers that own has not yet listed.
func (l *Ledger) unseen(own *chain) []event.Head {
	var heads []event.Head
	for writer, c := range l.chains {
		if c != own && c.head.Seq > own.seen[writer] {
			heads = append(heads, c.head)
		}
	}
	slices.SortFunc(heads, func(a, b event.Head) int { return strings.Compare(a.Writer, b.Writer) })
	return heads
}

// writer returns the name of this clone's chain, or "" before its first append.
func (l *Ledger) writer() (string, error) {
	path := filepath.Join(l.dir, "writer")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	name := strings.TrimSpace(string(data))
	if !isHex(name) {
		return "", fmt.Errorf("%s does not hold a writer's name; remove that file and this clone starts a new chain beside the old", path)
	}
	return name, nil
}

func (l *Ledger) chain(writer string) *chain {
	if l.chains[writer] == nil {
		l.chains[writer] = &chain{
			path: filepath.Join(l.dir, "ledger", writer+chainExt),
			head: event.Head{Writer: writer},
			seen: map[string]int64{},
		}
	}
	return l.chains[writer]
}

// catchUp reads what has been appended to any chain since the last call.
func (l *Ledger) catchUp() error {
	entries, err := os.ReadDir(filepath.Join(l.dir, "ledger"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	known := len(l.events)
	var errs []error
	for _, entry := range entries {
		if writer, ok := strings.CutSuffix(entry.Name(), chainExt); ok && isHex(writer) {
			events, err := l.chain(writer).read()
			l.events, errs = append(l.events, events...), append(errs, err)
		}
	}
	if !slices.IsSortedFunc(l.events[max(known-1, 0):], event.Compare) {
		slices.SortFunc(l.events, event.Compare)
	}
	return errors.Join(errs...)
}

func isHex(s string) bool {
	_, err := hex.DecodeString(s)
	return err == nil
}

func randomHex(bytes int) string {
	b := make([]byte, bytes)
	_, _ = rand.Read(b) // Documented never to fail.
	return hex.EncodeToString(b)
}
