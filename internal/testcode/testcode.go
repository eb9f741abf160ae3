// Package testcode reads tests as text, for what running them cannot show:
// which tests a file declares, and whether a change skips, hooks or weakens
// them. It does no I/O and accepts any input, valid or not.
//
// A false finding costs more than a missed one, because the verifier also runs
// the base's tests on the new code. So code that was only moved, renamed or
// reformatted gives no finding.
package testcode

// File is one path before and after a change. Old or New is nil where the file
// is absent.
type File struct {
	Path     string
	Old, New []byte
}

// Finding is something a person may want to look at.
type Finding struct {
	Path string
	// Line is in New, or in Old if the thing vanished.
	Line int
	// Test is the name of the enclosing test, if there is one.
	Test string
	// What is a short lower-case clause, such as "a skip was added".
	What string
	// Text is the trimmed source line, at most 200 bytes of it.
	Text string
}
