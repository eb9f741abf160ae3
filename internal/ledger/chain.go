package ledger

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"surety/internal/disk"
	"surety/internal/event"
)

const chainExt = ".jsonl"

// A chain is one writer's file, as far as it has been read and checked. The
// index keeps it as JSON.
type chain struct {
	path       string
	Head       event.Head
	HeadOffset int64
	Size       int64 // bytes up to the end of the head's line
	Lamport    int64
	Seen       map[string]int64 // the newest seq of each other writer that it lists
	// Stamp and StampedSize describe the file before it was last read to its end.
	Stamp       string
	StampedSize int64
}

// read calls each, if it is set, for the events that follow the head, and moves
// the head past them. It reports whether it reached the end, rather than a
// limit other than zero. A last line with no newline is a write in progress or
// one that a crash cut short, and is left for the next writer.
func (c *chain) read(limit int, each func(e event.Event, offset, length int64) error) (ended bool, err error) {
	f, err := os.Open(c.path)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	r := bufio.NewReaderSize(io.NewSectionReader(f, c.Size, 1<<62), 64<<10)
	for n := 0; limit == 0 || n < limit; n++ {
		line, err := r.ReadBytes('\n')
		switch {
		case errors.Is(err, io.EOF) && endsAstray(line):
			return false, c.damaged(errors.New("another byte stands in place of its newline"))
		case errors.Is(err, io.EOF):
			return true, nil
		case err != nil:
			return false, err
		}
		e, err := event.Parse(line[:len(line)-1])
		if err == nil {
			err = c.follows(e)
		}
		if err != nil {
			// A power cut can leave holes in a line that was never acknowledged.
			if next, _ := r.Peek(1); len(next) == 0 && bytes.IndexByte(line, 0) >= 0 {
				return true, nil
			}
			return false, c.damaged(err)
		}
		if each != nil {
			if err := each(e, c.Size, int64(len(line))); err != nil {
				return false, err
			}
		}
		c.HeadOffset, c.Size = c.Size, c.Size+int64(len(line))
		c.Head.Seq, c.Head.ID, c.Lamport = e.Seq, e.ID, e.Lamport
		for _, h := range e.Seen {
			c.Seen[h.Writer] = h.Seq
		}
	}
	return false, nil
}

// confirm makes sure that a file which has changed still begins with what was
// read of it. If it has grown, its head is the witness. If not, it was written
// otherwise than by an append, and all of it is read again.
func (c *chain) confirm(info fs.FileInfo) error {
	if c.Size == 0 {
		return nil
	}
	f, err := os.Open(c.path)
	if err != nil {
		return err
	}
	head, _ := eventAt(f, c.HeadOffset, c.Size-c.HeadOffset)
	if err := f.Close(); err != nil || head.ID != c.Head.ID {
		return cmp.Or(err, errStale)
	}
	if c.Stamp == "" || info.Size() != c.StampedSize {
		return nil
	}
	// An append sets the time a moment before the size.
	time.Sleep(5 * time.Millisecond)
	if now, err := os.Stat(c.path); err != nil || now.Size() != info.Size() {
		return err
	}
	again := chain{path: c.path, Head: event.Head{Writer: c.Head.Writer}, Seen: map[string]int64{}}
	_, err = again.read(0, nil)
	return err
}

// eventAt reads the line at a known place, newline included.
func eventAt(f *os.File, offset, length int64) (event.Event, bool) {
	if length < 1 || length > event.MaxSize+1 {
		return event.Event{}, false
	}
	line := make([]byte, length)
	if _, err := f.ReadAt(line, offset); err != nil || line[length-1] != '\n' {
		return event.Event{}, false
	}
	e, err := event.Parse(line[:length-1])
	return e, err == nil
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
		c.path, c.Head.Seq+1, why, c.Head.Seq)
}

func (c *chain) follows(e event.Event) error {
	switch {
	case e.Writer != c.Head.Writer:
		return fmt.Errorf("it belongs to the writer %s", e.Writer)
	case e.Seq != c.Head.Seq+1:
		return fmt.Errorf("it is event %d, where %d should be", e.Seq, c.Head.Seq+1)
	case e.Prev != c.Head.ID:
		return fmt.Errorf("it names the parent %s, but the event before it is %s", event.Short(e.Prev), event.Short(c.Head.ID))
	case e.Lamport <= c.Lamport:
		return errors.New("its clock does not advance")
	}
	return nil
}

// extend writes lines after the head and syncs them. The caller holds the
// append lock and has just read the chain, so whatever follows the head is a
// torn line; it is kept in the folder aside.
func (c *chain) extend(lines []byte, aside string) error {
	if info, err := os.Stat(c.path); c.Size > 0 && (err != nil || info.Size() < c.Size) {
		return errors.Join(fmt.Errorf("%s no longer holds the %d events that were read from it", c.path, c.Head.Seq), err)
	}
	torn, err := readFrom(c.path, c.Size)
	if err != nil {
		return err
	}
	if len(torn) > 0 {
		name := fmt.Sprintf("%s-%d-%s", c.Head.Writer, c.Head.Seq+1, event.Short(event.Sum(torn)))
		if err := disk.WriteFile(filepath.Join(aside, name), torn, 0o644); err != nil {
			return err
		}
		// Replace the file, so that a reader never sees half the torn line
		// joined to half of the new one.
		whole, err := os.ReadFile(c.path)
		if err != nil {
			return err
		}
		return disk.WriteFile(c.path, append(whole[:c.Size], lines...), 0o644)
	}
	if c.Size == 0 {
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
