// Package event defines the facts that the ledger holds and their one encoding.
// docs/ledger.md specifies the bytes.
package event

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"surety/internal/nesting"
)

// Version is the format of the events that this release writes.
const Version = 1

// MaxSize is the most bytes that one encoded event may take.
const MaxSize = 4 << 20

// MaxDepth is how deep an event's data may nest. The line's frame adds frameDepth.
const (
	MaxDepth   = 64
	frameDepth = 2
)

// A Digest is a SHA-256 hash in lower-case hex.
type Digest string

const digestLen = 2 * sha256.Size

// Sum returns the digest of data.
func Sum(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}

// SumOf returns the digest of a list of strings. No two lists share one.
func SumOf(parts ...string) Digest {
	var b []byte
	for _, p := range parts {
		b = fmt.Appendf(b, "%d:%s,", len(p), p)
	}
	return Sum(b)
}

// Short abbreviates an id or a git object name for people.
func Short[S ~string](id S) string { return string(id[:min(len(id), 10)]) }

// A Head names an event by its place in a writer's chain, often the newest.
type Head struct {
	Writer string `json:"writer"`
	Seq    int64  `json:"seq"`
	ID     Digest `json:"id"`
}

// A Header places an event in history. Its digest is the event's id.
type Header struct {
	V          int       `json:"v"`
	Writer     string    `json:"writer"`
	Seq        int64     `json:"seq"`
	Prev       Digest    `json:"prev"`
	Seen       []Head    `json:"seen"`
	Lamport    int64     `json:"lamport"`
	Type       string    `json:"type"`
	Time       time.Time `json:"time"`
	Actor      Actor     `json:"actor"`
	BodyDigest Digest    `json:"body_digest"`
}

// An Event is one immutable fact.
type Event struct {
	ID Digest
	Header
	// Data is the body as it was written, unknown fields included. It is nil
	// once the body has been withdrawn.
	Data json.RawMessage
}

// Compare orders events the same way on every clone, causes before effects.
func Compare(a, b Event) int {
	return cmp.Or(cmp.Compare(a.Lamport, b.Lamport), cmp.Compare(a.Writer, b.Writer), cmp.Compare(a.ID, b.ID))
}

// Head returns e's place.
func (e Event) Head() Head { return Head{e.Writer, e.Seq, e.ID} }

type salted struct {
	Salt string          `json:"salt"`
	Data json.RawMessage `json:"data"`
}

type framed struct {
	ID     Digest          `json:"id"`
	Header json.RawMessage `json:"header"`
	Body   json.RawMessage `json:"body"`
}

func (f framed) line() []byte {
	return fmt.Appendf(nil, `{"id":"%s","header":%s,"body":%s}`, f.ID, f.Header, f.Body)
}

// Format completes h for the body whose JSON is data, and returns the event with
// its line, which has no newline. The salt keeps a withdrawn body from being
// guessed from its digest.
func Format(h Header, salt string, data []byte) (_ Event, _ []byte, err error) {
	if err := nesting.Check(data, MaxDepth); err != nil {
		return Event{}, nil, fmt.Errorf("the data of a %s event is %w", h.Type, err)
	}
	var f framed
	if f.Body, err = json.Marshal(salted{salt, data}); err != nil {
		return Event{}, nil, err
	}
	h.V, h.BodyDigest = Version, Sum(f.Body)
	h.Time = h.Time.UTC().Truncate(time.Millisecond)
	if h.Seen == nil {
		h.Seen = []Head{}
	}
	if f.Header, err = json.Marshal(h); err != nil {
		return Event{}, nil, err
	}
	f.ID = Sum(f.Header)
	line := f.line()
	if len(line) > MaxSize {
		return Event{}, nil, fmt.Errorf("a %s event of %d bytes is over the limit of %d", h.Type, len(line), MaxSize)
	}
	return Event{ID: f.ID, Header: h, Data: data}, line, nil
}

// Withdraw returns a valid line with null for its body, and no newline.
func Withdraw(line []byte) []byte {
	var f framed
	if json.Unmarshal(line, &f) != nil {
		return line
	}
	f.Body = []byte("null")
	return f.line()
}

// Parse reads one line and checks both of its digests. It accepts only the
// spelling that Format writes.
func Parse(line []byte) (Event, error) {
	if len(line) > MaxSize {
		return Event{}, fmt.Errorf("it is over the limit of %d bytes", MaxSize)
	} else if nesting.Check(line, MaxDepth+frameDepth) != nil {
		return Event{}, fmt.Errorf("its data is nested more than %d deep", MaxDepth)
	}
	var f framed
	if err := json.Unmarshal(line, &f); err != nil {
		return Event{}, fmt.Errorf("it is not an event: %w", err)
	}
	if len(f.ID) != digestLen || !bytes.Equal(f.line(), line) {
		return Event{}, errors.New("it is not framed as an event")
	}
	if got := Sum(f.Header); got != f.ID {
		return Event{}, fmt.Errorf("its id is %s, but its header hashes to %s", Short(f.ID), Short(got))
	}
	if !bytes.HasPrefix(f.Header, fmt.Appendf(nil, `{"v":%d,`, Version)) {
		return Event{}, errors.New("it is in a newer format; upgrade Surety")
	}
	e := Event{ID: f.ID}
	if err := json.Unmarshal(f.Header, &e.Header); err != nil {
		return Event{}, fmt.Errorf("its header is malformed: %w", err)
	}
	if string(f.Body) == "null" {
		return e, nil
	}
	if got := Sum(f.Body); got != e.BodyDigest {
		return Event{}, fmt.Errorf("its header names the body %s, but the body hashes to %s", Short(e.BodyDigest), Short(got))
	}
	var body salted
	if err := json.Unmarshal(f.Body, &body); err != nil {
		return Event{}, fmt.Errorf("its body is malformed: %w", err)
	}
	if e.Data = body.Data; e.Data == nil {
		return Event{}, errors.New("its body has no data")
	}
	return e, nil
}
