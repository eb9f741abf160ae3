package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"surety/internal/disk"
	"surety/internal/event"
)

const chainExt = ".jsonl"

// A chain is one writer's file, as far as it has been read and checked.
type chain struct {
	path    string
	size    int64 // bytes up to the end of head's line
	head    event.Head
	lamport int64
	seen    map[string]int64 // the newest seq of each other writer that it lists
}

// read returns the events that follow the head, and moves the head past them.
// A last line with no newline is a write in progress or one that a crash cut
// short, and is left for the next writer.
func (c *chain) read() ([]event.Event, error) {
	tail, err := readFrom(c.path, c.size)
	if err != nil {
		return nil, err
	}
	var events []event.Event
	for {
		line, rest, whole := bytes.Cut(tail, []byte("\n"))
		if !whole && endsAstray(line) {
			return events, c.damaged(errors.New("another byte stands in place of its newline"))
		} else if !whole {
			return events, nil
		}
		e, err := event.Parse(line)
		if err == nil {
			err = c.follows(e)
		}
		if err != nil && len(rest) == 0 && bytes.IndexByte(line, 0) >= 0 {
			return events, nil // A power cut can leave holes in a line that was never acknowledged.
		}
		if err != nil {
			return events, c.damaged(err)
		}
		c.size += int64(len(line)) + 1
		c.head.Seq, c.head.ID, c.lamport = e.Seq, e.ID, e.Lamport
		for _, h := range e.Seen {
			c.seen[h.Writer] = h.Seq
		}
		events, tail = append(events, e), rest
	}
}

// endsAstray reports whether line is a whole event and one wrong byte, which
// no interrupted write leaves.
func endsAstray(line []byte) bool {
	if len(line) == 0 || line[len(line)-1] == 0 {
		return false
	}
	_, err := event.Parse(line[:len(line)-1])
	return err == nil
}

func (c *chain) damaged(why error) error {
	return fmt.Errorf("the ledger is damaged at %s:%d: %w\nthe %d events before that line are intact; restore the file from a backup, or move it aside and run `surety init`",
		c.path, c.head.Seq+1, why, c.head.Seq)
}

func (c *chain) follows(e event.Event) error {
	switch {
	case e.Writer != c.head.Writer:
		return fmt.Errorf("it belongs to the writer %s", e.Writer)
	case e.Seq != c.head.Seq+1:
		return fmt.Errorf("it is event %d, where %d should be", e.Seq, c.head.Seq+1)
	case e.Prev != c.head.ID:
		return fmt.Errorf("it names the parent %s, but the event before it is %s", event.Short(e.Prev), event.Short(c.head.ID))
	case e.Lamport <= c.lamport:
		return errors.New("its clock does not advance")
	}
	return nil
}

// extend writes lines after the head and syncs them. The caller holds the
// append lock and has just read the chain, so whatever follows the head is a
// torn line; it is kept in the folder aside.
func (c *chain) extend(lines []byte, aside string) error {
	if info, err := os.Stat(c.path); c.size > 0 && (err != nil || info.Size() < c.size) {
		return errors.Join(fmt.Errorf("%s no longer holds the %d events that were read from it", c.path, c.head.Seq), err)
	}
	torn, err := readFrom(c.path, c.size)
	if err != nil {
		return err
	}
	if len(torn) > 0 {
		name := fmt.Sprintf("%s-%d-%s", c.head.Writer, c.head.Seq+1, event.Short(event.Sum(torn)))
		if err := disk.WriteFile(filepath.Join(aside, name), torn, 0o644); err != nil {
			return err
		}
		// Replace the file, so that a reader never sees half the torn line
		// joined to half of the new one.
		whole, err := os.ReadFile(c.path)
		if err != nil {
			return err
		}
		return disk.WriteFile(c.path, append(whole[:c.size], lines...), 0o644)
	}
	if c.size == 0 {
		return disk.WriteFile(c.path, lines, 0o644)
	}
	f, err := os.OpenFile(c.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if _, err = f.Write(lines); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// readFrom returns a file's bytes from offset on; a missing file has none.
func readFrom(path string, offset int64) ([]byte, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.NewSectionReader(f, offset, 1<<62))
	return data, errors.Join(err, f.Close())
}
