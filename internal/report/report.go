// Package report reads what test runners and scanners write, and gives one
// list of cases whatever the format.
package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"surety/internal/nesting"
)

// Format names a kind of report.
type Format string

// The formats that Parse reads. GoJSON, TAP and Libtest are read from a
// command's merged output, so lines of other programs may appear among theirs.
const (
	GoJSON   Format = "go-json"   // go test -json
	JUnit    Format = "junit"     // JUnit XML
	TAP      Format = "tap"       // TAP 13 or 14
	Libtest  Format = "libtest"   // the text output of cargo test
	JestJSON Format = "jest-json" // jest --json --outputFile
	SARIF    Format = "sarif"     // SARIF 2.1
)

// Parse refuses a report that goes past one of these limits.
const (
	MaxSize  = 256 << 20 // bytes in a report
	MaxLine  = 16 << 20  // bytes in a line of go-json, TAP or libtest output
	MaxDepth = 64        // levels of nested XML elements or TAP subtests
	// MaxJSONDepth is higher, since Jest reports the values that a test compared.
	MaxJSONDepth = 1000
)

const bom = "\uFEFF"

// Parse reads one report and returns its cases, each with an ID of its own.
// root is the absolute folder of the checkout, which is taken out of names and
// details. A report with no cases is not an error. A file that is cut short or
// malformed is one; a stream that is cut short gives a broken or failed case.
func Parse(f Format, r io.Reader, root string) ([]Case, error) {
	var parse func(io.Reader, cleaner) ([]Case, error)
	switch f {
	case GoJSON:
		parse = parseGo
	case JUnit:
		parse = parseJUnit
	case TAP:
		parse = parseTAP
	case Libtest:
		parse = parseLibtest
	case JestJSON:
		parse = parseJest
	case SARIF:
		parse = parseSARIF
	default:
		return nil, fmt.Errorf("unknown report format %q", f)
	}
	cl := newCleaner(root)
	cases, err := withinSize(r, func(r io.Reader) ([]Case, error) { return parse(r, cl) })
	if err != nil {
		return nil, fmt.Errorf("read %s report: %w", f, err)
	}
	for i := range cases {
		c := &cases[i]
		c.Suite, c.Name = cl.name(c.Suite), cl.name(c.Name)
		c.Place.Path, c.Place.Message = cl.name(c.Place.Path), cl.name(c.Place.Message)
		if c.Name == "" {
			c.Name = "[unnamed]"
		}
		if c.Status == Fail {
			c.Detail = cl.detail(c.Detail)
		} else {
			c.Detail = ""
		}
	}
	numberRepeats(cases)
	return cases, nil
}

// withinSize refuses a file that is too large unread, and a stream once it is.
func withinSize(r io.Reader, parse func(io.Reader) ([]Case, error)) ([]Case, error) {
	tooLarge := fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
			return nil, tooLarge
		}
	}
	limited := &io.LimitedReader{R: r, N: MaxSize + 1}
	cases, err := parse(limited)
	if limited.N == 0 {
		return nil, tooLarge
	}
	return cases, err
}

// Readable copies a command's output to dst as a person wants to read it. For
// GoJSON that is the text that the events carry; all else is copied unchanged.
func Readable(f Format, dst io.Writer, src io.Reader) error {
	if f == GoJSON {
		return readableGo(dst, src)
	}
	_, err := io.Copy(dst, src)
	return err
}

// eachLine calls visit with each line of r, without its ending or colours.
func eachLine(r io.Reader, visit func(line string) error) error {
	s := bufio.NewScanner(r)
	s.Buffer(nil, MaxLine)
	n := 1
	for ; s.Scan(); n++ {
		if err := visit(stripANSI(strings.TrimPrefix(s.Text(), bom))); err != nil {
			return fmt.Errorf("line %d: %w", n, err)
		}
	}
	if errors.Is(s.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d MiB", n, MaxLine>>20)
	}
	return s.Err()
}

// readFile reads a report that must not be empty.
func readFile(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(r)
	data = bytes.TrimPrefix(data, []byte(bom))
	if err == nil && len(bytes.TrimSpace(data)) == 0 {
		err = errors.New("the file is empty")
	}
	return data, err
}

// readJSON decodes a report that is one JSON document into v.
func readJSON[T any](r io.Reader, v *T) error {
	data, err := readFile(r)
	if err != nil {
		return err
	}
	if err := nesting.Check(data, MaxJSONDepth); err != nil {
		return fmt.Errorf("it is %w", err)
	}
	err = json.Unmarshal(data, v)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("the file is cut short or malformed at byte %d: %w", syntax.Offset, err)
	}
	return err
}
