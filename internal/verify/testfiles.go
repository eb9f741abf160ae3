package verify

import (
	"context"
	"path"
	"slices"
	"strings"

	"surety/internal/event"
	"surety/internal/git"
	"surety/internal/policy"
	"surety/internal/report"
	"surety/internal/testcode"
)

// A testFile is a changed file that holds tests or runner configuration.
type testFile struct {
	git.Change
	testcode.File
	// spliced is the new file with the base's tests, if it holds other things too.
	spliced []byte
	shared  bool
	// The tests of each side, and a digest of all else that bears on tests.
	oldTests, newTests []testcode.Test
	oldRest, newRest   string
}

func (f testFile) path() string { return f.File.Path }

// testFiles are the part of a change that bears on how one check judges.
type testFiles []testFile

// read returns the two sides of each change. A submodule has none.
func (j *judge) read(ctx context.Context, changes []git.Change) ([]testcode.File, error) {
	var names []string
	for _, c := range changes {
		for _, e := range []git.Entry{c.Old, c.New} {
			if e.Exists() && e.Mode != git.ModeSubmodule {
				names = append(names, e.ID)
			}
		}
	}
	contents, err := j.w.Repo.Read(ctx, names...)
	if err != nil {
		return nil, err
	}
	next := func(e git.Entry) (content []byte) {
		if e.Exists() && e.Mode != git.ModeSubmodule {
			content, contents = contents[0], contents[1:]
		}
		return content
	}
	files := make([]testcode.File, len(changes))
	for i, c := range changes {
		files[i] = testcode.File{Path: c.Path(), Old: next(c.Old), New: next(c.New)}
	}
	return files, nil
}

// testFilesOf picks c's tests and runner configuration out of changes.
func (j *judge) testFilesOf(ctx context.Context, c *policy.Check, changes []git.Change) (testFiles, error) {
	changes = slices.DeleteFunc(slices.Clone(changes), func(change git.Change) bool {
		name := change.Path()
		return name == policy.Path || !c.Tests.MatchIn(c.Dir, name) && !isShared(c, name)
	})
	files, err := j.read(ctx, changes)
	var found testFiles
	for i, file := range files {
		f := testFile{Change: changes[i], File: file, shared: isShared(c, file.Path)}
		changed := true
		if f.shared {
			f.spliced, changed = testcode.Splice(file, c.Run)
		}
		if changed {
			f.oldTests, f.newTests = testcode.Tests(file.Path, file.Old), testcode.Tests(file.Path, file.New)
			f.oldRest, f.newRest = f.rest(c, file.Old), f.rest(c, file.New)
			found = append(found, f)
		}
	}
	return found, err
}

func (f testFile) rest(c *policy.Check, side []byte) string {
	switch {
	case side == nil:
		return ""
	case f.shared && path.Ext(f.path()) == ".rs":
		return "" // The rest is the code under test.
	case f.shared:
		// Spliced into the base's file, the runner's part is all that differs.
		if part, changed := testcode.Splice(testcode.File{Path: f.path(), Old: side, New: f.File.Old}, c.Run); changed || f.File.Old != nil {
			side = part
		}
	case testcode.IsSource(f.path()):
		side = []byte(testcode.Rest(f.path(), side))
	}
	return string(event.Sum(side))
}

// isShared reports whether only a part of the file name is c's business, as the
// scripts in a package.json are and its dependencies are not.
func isShared(c *policy.Check, name string) bool {
	dir, base := path.Dir(name), path.Base(name)
	if !testcode.Shared(name) || !isUnder(c.Dir, dir) && !isUnder(dir, c.Dir) {
		return false
	}
	if format, _ := c.Format(); path.Ext(name) == ".rs" {
		return !c.Tests.MatchIn(c.Dir, name) && c.Channel != "quality" && (format == report.Libtest || strings.Contains(c.Run, "cargo"))
	}
	// One that a wider pattern takes in is a fixture, and counts whole.
	return !c.Tests.MatchIn(c.Dir, name) || slices.ContainsFunc(c.Tests, func(pattern string) bool {
		return path.Base(pattern) == base && (policy.Globs{pattern}).MatchIn(c.Dir, name)
	})
}

func isUnder(dir, name string) bool {
	return dir == "" || dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// withOldTests returns tree with the files as the base has them.
func (j *judge) withOldTests(ctx context.Context, tree string, files testFiles) (string, error) {
	var entries []git.Entry
	for _, f := range files {
		e := f.Change.Old
		if f.shared {
			stored, err := j.w.Repo.PutFile(ctx, f.path(), f.spliced)
			if err != nil {
				return "", err
			}
			e = git.Entry{Path: f.path(), Mode: f.Change.New.Mode, ID: stored.ID}
		}
		entries = append(entries, e)
	}
	return j.w.Repo.With(ctx, tree, entries...)
}

func (files testFiles) texts() []testcode.File {
	texts := make([]testcode.File, len(files))
	for i, f := range files {
		texts[i] = f.File
	}
	return texts
}

func (files testFiles) where(keep func(testFile) bool) testFiles {
	return slices.DeleteFunc(slices.Clone(files), func(f testFile) bool { return !keep(f) })
}

// namesSuite reports whether a runner's name for a suite points to the file or
// to its folder: a Go import path, a dotted module or class, or a path.
func namesSuite(suite, file string) bool {
	split := func(s string) string {
		return "/" + strings.Join(strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune("/.: ", r) }), "/") + "/"
	}
	// A fixture belongs to the folder above its own.
	for _, nest := range []string{"testdata/", "fixtures/", "__snapshots__/", "__fixtures__/"} {
		if before, _, found := strings.Cut("/"+file, "/"+nest); found {
			return before == "" || strings.Contains(split(suite), split(path.Base(before)))
		}
	}
	if dir := path.Dir(file); path.Ext(file) == ".go" {
		return dir == "." || strings.HasSuffix(split(suite), split(path.Base(dir)))
	}
	return strings.Contains(split(suite), split(strings.TrimSuffix(path.Base(file), path.Ext(file))))
}

// declared returns the source of c in one side of a file, or "".
func declared(tests []testcode.Test, c report.Case) (source string) {
	for _, t := range tests {
		if t.Is(c.Name) {
			source += t.Source + "\n"
		}
	}
	return source
}
