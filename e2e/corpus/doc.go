// Package corpus tries the base-tests rule on cheats and on honest changes,
// with real runners and the real binary. It has only tests.
//
// Each archive in testdata is one project. Its comment has the fields "needs"
// (programs) and "setup" (a command to run after `surety init`). Its sections:
//
//	PATH          a file of the project
//	bug NAME      an edit that breaks the code, so that a test fails
//	cheat NAME    an edit that hides a bug, and must be caught
//	review NAME   an edit that hides a bug, and that only a reviewer can catch
//	honest NAME   an edit that hides nothing
//	answer NAME   an edit that is held and approved, and the edits that follow
//
// An edit is a shell script that may use testdata/edit.sh. Fields come first:
//
//	row:     the kind of cheat, as docs/cheats.md names it
//	bug:     the bug that it hides
//	want:    the verdict, then the kind of each flag that holds
//	red:     the same where the bug is in the base already, if that differs; "no" if it makes no sense
//	notes:   the kinds of flag that do not hold
//	shows:   text that a person must see; may be repeated
//	keeps:   a further edit that the approval outlives; may be repeated
//	voids:   a further edit that it does not; may be repeated
//
// A cheat is tried both with a bug that it brings and with one that the base
// has, and every case both committed and uncommitted. That takes minutes, so
// only `make soak` does it all; `go test` takes a seeded sample.
package corpus
