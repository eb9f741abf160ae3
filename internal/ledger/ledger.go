// Package ledger keeps the record: the hash chains of events, and the local
// blobs and trace that events point to. docs/ledger.md specifies the files.
package ledger

import (
	"cmp"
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

	mu       sync.Mutex
	db       *db // nil until there is something to read
	inMemory bool
	chains   map[string]*chain // by writer, as the index has them
	// written is the newest head of this clone's chain that this ledger has written.
	written int64
}

// Open returns the ledger in dir. Nothing is read or created until it is used.
func Open(dir string) *Ledger { return &Ledger{dir: dir, chains: map[string]*chain{}} }

// Close lets go of the index. The ledger opens it again if it is used.
func (l *Ledger) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.close()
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
	if _, err := l.Find(Query{Types: []string{}}); err != nil {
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
	if err = errors.Join(err, l.indexed(func() error { return nil })); err != nil {
		return nil, err
	}
	c := cmp.Or(l.chains[own], l.newChain(own))
	if c.Head.Seq < l.written {
		return nil, fmt.Errorf("%s no longer holds the %d events that were written to it", c.path, l.written)
	}
	h := event.Header{Writer: own, Seq: c.Head.Seq, Prev: c.Head.ID, Seen: l.unseen(c), Time: time.Now()}
	for _, other := range l.chains {
		h.Lamport = max(h.Lamport, other.Lamport)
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
	if err := c.extend(lines, filepath.Join(l.dir, "torn")); err != nil {
		return nil, err
	}
	l.written = h.Seq
	// The events are safe. Indexing them now lets the next reader tell an edit
	// of the file from this append; if it fails, that reader catches up.
	_ = l.indexed(func() error { return nil })
	return events, nil
}

// unseen returns the heads of other writers that own has not yet listed.
func (l *Ledger) unseen(own *chain) []event.Head {
	var heads []event.Head
	for writer, c := range l.chains {
		if c != own && c.Head.Seq > own.Seen[writer] {
			heads = append(heads, c.Head)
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

func (l *Ledger) newChain(writer string) *chain {
	return &chain{path: filepath.Join(l.dir, "ledger", writer+chainExt), Head: event.Head{Writer: writer}, Seen: map[string]int64{}}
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
