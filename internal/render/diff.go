package render

import (
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Diff prints the lines in which two texts differ, with a few around them.
func (p Printer) Diff(old, next string) {
	lines := strings.SplitN(string(diff.Diff("", []byte(old), "", []byte(next))), "\n", 4)
	p.Indented("      ", lines[len(lines)-1]) // The first three name the files.
}
