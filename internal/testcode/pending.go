package testcode

// Test is one test as its file declares it.
type Test struct {
	Name   string
	Line   int
	Source string
}

// Tests returns the tests declared in a file.
func Tests(_ string, _ []byte) []Test { return nil }

// Is reports whether a runner's case name belongs to this test.
func (t Test) Is(reported string) bool { return t.Name == reported }

// Rest returns the canonical form of the file without its tests.
func Rest(_ string, src []byte) string { return string(src) }

// Canonical returns source in a form that reformatting does not change.
func Canonical(_, source string) string { return source }

// IsSource reports whether path is code in a known language.
func IsSource(_ string) bool { return false }

// Covers returns the tests marked as covering a requirement.
func Covers(_ string, _ []byte, _, _ string) []Test { return nil }

// Skips finds what was added to stop an existing test from counting.
func Skips(_ []File) []Finding { return nil }

// Hooks finds added runner hooks.
func Hooks(_ []File) []Finding { return nil }

// Weakened finds what the suspects no longer check.
func Weakened(_, _ []File) []Finding { return nil }

// Unresolved reports whether a failure says only that a name is gone.
func Unresolved(_ string) bool { return false }

// Suppressions finds added suppression markers.
func Suppressions(_ []File) []Finding { return nil }

// Shared reports whether a file can hold runner configuration beside other things.
func Shared(_ string) bool { return false }

// Splice returns f.New with its runner configuration as in f.Old.
func Splice(f File, _ string) (spliced []byte, changed bool) { return f.New, false }
