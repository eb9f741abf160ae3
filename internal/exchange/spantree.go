package exchange

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"surety/internal/event"
	"surety/internal/ledger"
)

// A spanID is the first 16 digits of an event's id. Zero is no span.
type spanID uint64

func spanOf(id event.Digest) spanID {
	n, _ := strconv.ParseUint(string(id[:min(len(id), 16)]), 16, 64) // What is no id names no span.
	return spanID(n)
}

func (id spanID) String() string { return fmt.Sprintf("%016x", uint64(id)) }

// A node is a span's place in its trace. Times are in Unix milliseconds.
type node struct {
	parent spanID
	start  int64
	// wants is the role of the span that may still take this one as its child.
	wants role
}

type role uint8

const (
	nobody role = iota
	aVerdict
	aTurn
)

// A taskRoot is the span that holds all of a task's.
type taskRoot struct {
	id          spanID
	task, title string
	decision    event.Decision
	start, end  int64
}

// A spanTree places events in traces. That takes a pass of its own, since a
// verdict is recorded after its receipts, and a turn after its verdict.
type spanTree struct {
	ledger *ledger.Ledger
	nodes  map[spanID]node
	tasks  map[string]*taskRoot
	roots  map[spanID]*taskRoot
}

// add places e, which comes after all that it names.
func (t *spanTree) add(e event.Event, body event.Body) error {
	id, end := spanOf(e.ID), millis(e.Time)
	n := node{start: end}
	switch b := body.(type) {
	case event.Receipt:
		n.start, n.wants = end-min(max(b.WallMS, 0), end), aVerdict
	case event.Verdict:
		n.wants = aTurn
		if claim, ok := t.nodes[spanOf(b.Claim)]; ok {
			n.start = min(n.start, claim.start)
		}
		for _, c := range b.Checks {
			if !c.Reused {
				t.adopt(id, &n, aVerdict, c.Receipt)
				t.adopt(id, &n, aVerdict, c.SecondRun)
			}
		}
	case event.Turn:
		n.parent = t.adopt(id, &n, aTurn, b.Verdict)
	case event.Block:
		if t.nodes[spanOf(b.Verdict)].wants == aTurn {
			n.parent = spanOf(b.Verdict)
		}
	default:
		if taskOf(body) == "" {
			return nil
		}
	}
	if task := taskOf(body); task != "" {
		root, err := t.root(task, body)
		if err != nil {
			return err
		}
		n.parent = root.id
	}
	if root := t.roots[n.parent]; root != nil {
		root.start, root.end = min(root.start, n.start), max(root.end, end)
	}
	t.nodes[id] = n
	return nil
}

// adopt makes child a child of id if it wants such a parent, and returns the one it had.
func (t *spanTree) adopt(id spanID, n *node, as role, child event.Digest) (former spanID) {
	c := t.nodes[spanOf(child)]
	if c.wants != as {
		return 0
	}
	t.nodes[spanOf(child)], n.start = node{id, c.start, nobody}, min(n.start, c.start)
	return c.parent
}

// root returns the span of a task, brought up to date with body.
func (t *spanTree) root(task string, body event.Body) (*taskRoot, error) {
	root := t.tasks[task]
	if root == nil {
		// A task's own id is too short to be unique among many repositories.
		versions, err := t.ledger.Find(ledger.Query{Types: []string{event.TypeContract}, Key: event.TaskKey(task)})
		if err != nil {
			return nil, err
		}
		first := ""
		if len(versions) > 0 {
			first = string(versions[0].ID)
		}
		root = &taskRoot{id: spanOf(event.SumOf("task", task, first)), task: task, start: lastMilli}
		t.tasks[task], t.roots[root.id] = root, root
	}
	switch b := body.(type) {
	case event.ContractVersion:
		root.title = b.Contract.Title
	case event.Closure:
		root.decision = b.Decision
	}
	return root, nil
}

// trace returns the id of the trace that holds a span: it follows from the root's.
func (t *spanTree) trace(id spanID) string {
	const deepest = 3 // receipt, verdict, turn, task
	for range deepest {
		if parent := t.nodes[id].parent; parent != 0 {
			id = parent
		}
	}
	return string(event.SumOf("trace", id.String())[:32])
}

func taskOf(body event.Body) string {
	for _, key := range body.Keys() {
		if task, ok := strings.CutPrefix(string(key), string(event.TaskKey(""))); ok {
			return task
		}
	}
	return ""
}

// lastMilli is the last moment that 63 bits of nanoseconds can hold.
const lastMilli = (1<<63 - 1) / 1_000_000

func millis(t time.Time) int64 { return min(max(t.UnixMilli(), 0), lastMilli) }
