package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"reflect"
	"sync"
	"time"
)

// streams are the command's ends of its standard streams. They are made once,
// so that a launch can be tried again without losing input.
type streams struct {
	stdin, stdout, stderr *os.File
	owned                 []*os.File
	relays                []*relay
}

// openStreams connects c's reader and writers, and calls fail on a write error.
func openStreams(c Command, fail func(error)) (*streams, error) {
	s := &streams{}
	var errIn, errOut, errErr error
	s.stdin, errIn = s.input(c.Stdin)
	s.stdout, errOut = s.output(c.Stdout, fail)
	if c.Stdout != nil && reflect.ValueOf(c.Stdout).Comparable() && c.Stdout == c.Stderr {
		s.stderr = s.stdout
	} else {
		s.stderr, errErr = s.output(c.Stderr, fail)
	}
	if err := cmp.Or(errIn, errOut, errErr); err != nil {
		_ = s.close() // Nothing was written.
		return nil, err
	}
	return s, nil
}

func (s *streams) input(from io.Reader) (*os.File, error) {
	if f, ok := from.(*os.File); ok {
		return f, nil
	}
	if from == nil {
		f, err := os.Open(os.DevNull)
		s.owned = append(s.owned, f)
		return f, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.owned = append(s.owned, r)
	// Nothing waits for this: a command need not read, nor a reader end.
	go func() {
		_, _ = io.Copy(w, from)
		_ = w.Close()
	}()
	return r, nil
}

func (s *streams) output(to io.Writer, fail func(error)) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	rl := &relay{to: to, fail: fail, drained: make(chan struct{})}
	s.owned, s.relays = append(s.owned, w), append(s.relays, rl)
	go func() {
		_, _ = io.Copy(rl, r)
		_ = r.Close()
		close(rl.drained)
	}()
	return w, nil
}

// close delivers the remaining output and returns the first write error. No
// writer is used after it returns.
func (s *streams) close() (err error) {
	for _, f := range s.owned {
		_ = f.Close()
	}
	for _, rl := range s.relays {
		err = cmp.Or(err, rl.finish())
	}
	return err
}

// A relay passes one pipe's content to a writer.
type relay struct {
	fail    func(error)
	drained chan struct{}

	mu  sync.Mutex
	to  io.Writer // nil discards
	err error
}

// Write never fails, so that the pipe stays drained while the command ends.
func (r *relay) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.to != nil {
		if _, err := r.to.Write(p); err != nil {
			r.to, r.err = nil, fmt.Errorf("write output: %w", err)
			r.fail(r.err)
		}
	}
	return len(p), nil
}

// finish waits for the end of the pipe. It waits out a slow writer, but not a
// process beyond our reach that was handed the pipe and keeps it open.
func (r *relay) finish() error {
	for {
		select {
		case <-r.drained:
			return r.err
		case <-time.After(grace):
		}
		if r.mu.TryLock() {
			err := r.err
			r.to = nil
			r.mu.Unlock()
			return err
		}
	}
}
