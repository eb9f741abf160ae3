package exchange

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
)

// A stream writes values as the items of JSON lists: all in one list for a
// document, or else each on a line of its own. Flush reports a failed write.
type stream struct {
	*bufio.Writer
	document bool
	// open and shut enclose the document, or each line.
	open, shut string
	count      int
	value      bytes.Buffer
}

func newStream(out io.Writer, document bool) *stream {
	s := &stream{Writer: bufio.NewWriterSize(out, 64<<10), document: document}
	if document {
		s.open, s.shut = "[", "]"
	}
	return s
}

func (s *stream) put(v any) error {
	before, after := s.open, s.shut+"\n"
	if s.document {
		if after = ""; s.count > 0 {
			before = ",\n"
		}
	}
	s.value.Reset()
	s.value.WriteString(before)
	encoder := json.NewEncoder(&s.value)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	s.value.Truncate(s.value.Len() - len("\n"))
	s.value.WriteString(after)
	s.count++
	_, err := s.Write(s.value.Bytes())
	return err
}

func (s *stream) finish() {
	if !s.document {
		return
	}
	end := s.shut + "\n"
	if s.count == 0 {
		end = s.open + end
	}
	_, _ = s.WriteString(end) // Flush returns the same error.
}
