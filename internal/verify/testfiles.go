package verify

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"surety/internal/git"
	"surety/internal/policy"
	"surety/internal/report"
	"surety/internal/testcode"
)

// A testFile is a file that holds tests or runner configuration.
type testFile struct {
	git.Change
	testcode.File
	// shared is true if it holds other things too. spliced is then the new file
	// with the base's tests or configuration.
	shared  bool
	spliced []byte
	// Each side is read when first asked for: most files never are.
	oldTests, newTests func() []testcode.Test
	oldParts, newParts func() []testcode.Part
}

func (f testFile) readable() testFile {
	f.oldTests = sync.OnceValue(func() []testcode.Test { return testcode.Tests(f.path(), f.File.Old) })
	f.newTests = sync.OnceValue(func() []testcode.Test { return testcode.Tests(f.path(), f.File.New) })
	f.oldParts = sync.OnceValue(func() []testcode.Part { return testcode.Parts(f.path(), f.before()) })
	f.newParts = sync.OnceValue(func() []testcode.Part { return testcode.Parts(f.path(), f.File.New) })
	return f
}

// before is the file as the base's tests are run with it.
func (f testFile) before() []byte {
	if f.shared {
		return f.spliced
	}
	return f.File.Old
}

// isCode tells tests and their helpers from fixtures and configuration.
func (f testFile) isCode() bool { return testcode.IsSource(f.path()) }

func (f testFile) hasInlineTests() bool { return f.shared && path.Ext(f.path()) == ".rs" }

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
	globs := testGlobs(c)
	changes = slices.DeleteFunc(slices.Clone(changes), func(change git.Change) bool {
		name := change.Path()
		return name == policy.Path || !globs.MatchIn(c.Dir, name) && !isShared(c, name)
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
			found = append(found, f.readable())
		}
	}
	return found, err
}

// testSourcesOf returns all the code of r's tests, changed or not.
func (j *judge) testSourcesOf(ctx context.Context, r *run) (testFiles, error) {
	entries, err := j.runner.Entries(ctx, j.tree)
	if err != nil {
		return nil, err
	}
	sources, globs := r.files.where(testFile.isCode), testGlobs(r.check)
	var unchanged []git.Change
	for _, e := range entries {
		if globs.MatchIn(r.check.Dir, e.Path) && testcode.IsSource(e.Path) && len(sources.at(e.Path)) == 0 {
			unchanged = append(unchanged, git.Change{New: e})
		}
	}
	files, err := j.read(ctx, unchanged)
	for _, f := range files {
		f.Old = f.New
		sources = append(sources, testFile{File: f}.readable())
	}
	return sources, err
}

// isShared reports whether only a part of the file name is c's business, as the
// scripts in a package.json are and its dependencies are not.
func isShared(c *policy.Check, name string) bool {
	dir := path.Dir(name)
	if !testcode.Shared(name) || !isUnder(c.Dir, dir) && !isUnder(dir, c.Dir) {
		return false
	}
	if format, _ := c.Format(); path.Ext(name) == ".rs" {
		return !testGlobs(c).MatchIn(c.Dir, name) && c.Channel != "quality" && (format == report.Libtest || strings.Contains(c.Run, "cargo"))
	}
	// One that a wider pattern takes in is a fixture, and counts whole.
	return !testGlobs(c).MatchIn(c.Dir, name) || slices.ContainsFunc(c.Tests, func(pattern string) bool {
		return !strings.Contains(path.Base(pattern), "*") && (policy.Globs{pattern}).MatchIn(c.Dir, name)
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
		// Even empty, a new makefile would be read in place of the base's.
		if f.shared && (e.Exists() || len(bytes.TrimSpace(f.spliced)) > 0) {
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
	var kept testFiles
	for _, f := range files {
		if keep(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

// at returns the one file of that name, or none.
func (files testFiles) at(name string) testFiles {
	return files.where(func(f testFile) bool { return f.path() == name })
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
