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

// A chain is one file of events, as far as it has been read and checked. The
// index keeps it as JSON.
type chain struct {
	name, path string
	Cursor
	HeadOffset int64
	Size       int64            // bytes up to the end of the head's line
	Seen       map[string]int64 // the newest seq of each other writer that it lists
	// Shelf is its writer if that has written here, and "" for all others. The index
	// keeps shelves apart, so that this clone's events are found without passing over the team's.
	Shelf string
	// Stamp and StampedSize describe the file before it was last read to its end.
	Stamp       string
	StampedSize int64
	info        fs.FileInfo // one that is known to have Stamp
}

func (l *Ledger) newChain(name string) *chain {
	return &chain{name: name, path: l.chainPath(name), Cursor: NewCursor(name, 1), Seen: map[string]int64{}}
}

// read calls each, if it is set, for the events that follow the head, and moves
// the head past them. It reports whether it reached the end, rather than a
// limit other than zero. A last line with no newline is a write in progress or
// one that a crash cut short, and is left for the next writer.
func (c *chain) read(limit int, each func(line Line, offset int64) error) (ended bool, err error) {
	f, err := os.Open(c.path)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	r := bufio.NewReaderSize(io.NewSectionReader(f, c.Size, 1<<62), 64<<10)
	for n := 0; limit == 0 || n < limit; n++ {
		raw, err := ReadLine(r)
		if errors.Is(err, io.EOF) && !endsAstray(raw) {
			return true, nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		next := c.Cursor
		line, damage := next.Next(raw)
		if damage != nil {
			// A power cut can leave holes in a line that was never acknowledged.
			if more, _ := r.Peek(1); len(more) == 0 && bytes.IndexByte(raw, 0) >= 0 {
				return true, nil
			}
			damage.Chain, damage.File = c.name, c.path
			return false, damage.Given(r)
		}
		if each != nil {
			if err := each(line, c.Size); err != nil {
				return false, err
			}
		}
		c.Cursor, c.HeadOffset, c.Size = next, c.Size, c.Size+int64(len(raw))
		for _, h := range line.Seen {
			c.Seen[h.Writer] = max(c.Seen[h.Writer], h.Seq)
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
	again := chain{name: c.name, path: c.path, Cursor: NewCursor(c.name, 1), Seen: map[string]int64{}}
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

// lines calls each for the lines from the event seq to the head, until it returns
// false. They are not checked again.
func (c *chain) lines(seq int64, each func(raw []byte, offset int64) bool) (err error) {
	if seq > c.Head.Seq {
		return nil
	}
	f, err := os.Open(c.path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	offset, err := c.offsetOf(f, seq)
	r := bufio.NewReaderSize(io.NewSectionReader(f, offset, c.Size-offset), 64<<10)
	for ; seq <= c.Head.Seq && err == nil; seq++ {
		var raw []byte
		if raw, err = ReadLine(r); err == nil && !each(raw, offset) {
			break
		}
		offset += int64(len(raw))
	}
	return err
}

// offsetOf counts lines back from the head, since the newest are wanted most.
func (c *chain) offsetOf(f *os.File, seq int64) (int64, error) {
	ends, buffer := c.Head.Seq-seq+2, make([]byte, 64<<10)
	for end := c.Size; end > 0 && seq > 1; {
		start := max(end-int64(len(buffer)), 0)
		block := buffer[:end-start]
		if _, err := f.ReadAt(block, start); err != nil {
			return 0, err
		}
		if n := int64(bytes.Count(block, []byte{'\n'})); n < ends {
			ends, end = ends-n, start
			continue
		}
		for ; ends > 0; ends-- {
			block = block[:bytes.LastIndexByte(block, '\n')]
		}
		return start + int64(len(block)) + 1, nil
	}
	return 0, nil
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
		name := fmt.Sprintf("%s-%d-%s", c.name, c.Head.Seq+1, event.Short(event.Sum(torn)))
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
