package ledger

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"

	"surety/internal/event"
)

// A Line is an event with its bytes, newline included.
type Line struct {
	event.Event
	Raw []byte
}

// A Cursor checks the lines of one chain in turn. It does no I/O.
type Cursor struct {
	Head    event.Head
	Lamport int64
}

// NewCursor returns a cursor that stands before the event seq of the chain name.
// Past the first, it has to take that event's word for its parent.
func NewCursor(name string, seq int64) Cursor {
	return Cursor{Head: event.Head{Writer: WriterOf(name), Seq: seq - 1}}
}

// Next moves past raw, or says why that cannot be the next line.
func (c *Cursor) Next(raw []byte) (Line, *Problem) {
	seq := c.Head.Seq + 1
	text, whole := bytes.CutSuffix(raw, []byte("\n"))
	e, err := event.Parse(text)
	switch {
	case !whole && len(text) <= event.MaxSize:
		return Line{}, problem(Altered, seq, "its line does not end in a newline")
	case err != nil:
		return Line{}, problem(Altered, seq, "%v", err)
	case e.Writer != c.Head.Writer:
		return Line{}, problem(Altered, seq, "it belongs to the writer %.64q", e.Writer)
	case e.Seq > seq:
		return Line{}, problem(Removed, seq, "event %d stands in its place", e.Seq)
	case e.Seq < seq:
		return Line{}, problem(Reordered, seq, "event %d stands in its place, a second time", e.Seq)
	case e.Prev != c.Head.ID && (c.Head.ID != "" || seq == 1):
		return Line{}, problem(Altered, max(seq-1, 1), "event %d names the parent %s, but what stands before it is %q", seq, event.Short(e.Prev), event.Short(c.Head.ID))
	case e.Lamport <= c.Lamport:
		return Line{}, problem(Altered, seq, "its clock does not advance")
	}
	c.Head, c.Lamport = e.Head(), e.Lamport
	return Line{e, raw}, nil
}

// ReadLine is ReadBytes of a line, but gives up on one that is over the limit.
func ReadLine(r *bufio.Reader) (raw []byte, err error) {
	for len(raw) <= event.MaxSize {
		part, err := r.ReadSlice('\n')
		if raw = append(raw, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return raw, err
		}
	}
	return raw, nil
}

// A Harm is a way in which a record can go wrong.
type Harm string

// The harms.
const (
	Altered      Harm = "altered"
	Removed      Harm = "removed"
	Reordered    Harm = "reordered"
	Cut          Harm = "cut"
	Forked       Harm = "forked"
	Rewound      Harm = "rewound"
	Exposed      Harm = "exposed"
	BadSignature Harm = "bad-signature"
)

// A Problem is the first event of a chain that is not as it should be.
type Problem struct {
	Harm  Harm   `json:"kind"`
	Chain string `json:"chain"`
	Seq   int64  `json:"seq"`
	// File is the chain's, if it is here; Remote is set if it is not.
	File   string `json:"file,omitempty"`
	Remote string `json:"remote,omitempty"`
	Detail string `json:"detail"`
	// Missing is the last event that is gone with it, if any is.
	Missing event.Head `json:"missing,omitzero"`
}

func problem(harm Harm, seq int64, format string, args ...any) *Problem {
	return &Problem{Harm: harm, Seq: seq, Detail: fmt.Sprintf(format, args...)}
}

// Given tells, by the rest of the chain, an event that was moved from one that
// was removed. It returns p.
func (p *Problem) Given(rest *bufio.Reader) *Problem {
	mark := fmt.Appendf(nil, `"seq":%d,"prev"`, p.Seq)
	for p.Harm == Removed {
		if raw, err := ReadLine(rest); bytes.Contains(raw[:min(len(raw), 256)], mark) {
			p.Harm, p.Detail = Reordered, p.Detail+", and it comes later"
		} else if err != nil {
			break
		}
	}
	return p
}

// Within reports whether all that p misses is among the events up to heads.
func (p Problem) Within(heads []event.Head) bool {
	return p.Missing.Seq > 0 && slices.ContainsFunc(heads, func(h event.Head) bool { return h.Writer == p.Missing.Writer && h.Seq >= p.Missing.Seq })
}

func (p Problem) String() string {
	if p.Chain == "" {
		return fmt.Sprintf("%s: at %s, %s", p.Harm, p.Remote, p.Detail)
	}
	where := "of " + p.Chain
	if p.Remote != "" {
		where += " at " + p.Remote
	} else if p.File != "" {
		where = "in " + p.File
	}
	return fmt.Sprintf("%s: event %d %s: %s", p.Harm, p.Seq, where, p.Detail)
}

func (p *Problem) Error() string {
	return fmt.Sprintf("the ledger is damaged at %s:%d: %s\nthe %d events before that line are intact; `surety ledger check` says more", p.File, p.Seq, p.Detail, p.Seq-1)
}
