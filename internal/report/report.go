// Package report reads what test runners and scanners write, and gives one
// list of cases whatever the format.
package report

import (
	"fmt"
	"io"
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

// Parse reads one report.
func Parse(f Format, r io.Reader, root string) ([]Case, error) {
	return nil, fmt.Errorf("unknown report format %q", f)
}

// Readable writes the log for people.
func Readable(f Format, dst io.Writer, src io.Reader) error {
	_, err := io.Copy(dst, src)
	return err
}

// Excerpt picks the few relevant lines of a command's output.
func Excerpt(output []byte, root string) string { return "" }
