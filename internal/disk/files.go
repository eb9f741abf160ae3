package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A File is an entry of a folder, as it was when the folder was listed.
type File struct {
	Path string
	Size int64
	Time time.Time
}

// Files are entries of folders.
type Files []File

// List returns the entries under dir that match pattern, oldest first. What
// cannot be read is left out.
func List(dir, pattern string) (files Files) {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // A malformed pattern matches nothing.
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil {
			files = append(files, File{path, info.Size(), info.ModTime()})
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return a.Time.Compare(b.Time) })
	return files
}

// Before returns the files that were last written before t.
func (files Files) Before(t time.Time) Files {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !f.Time.Before(t) })
}

// Size adds up the sizes.
func (files Files) Size() (bytes int64) {
	for _, f := range files {
		bytes += f.Size
	}
	return bytes
}

// Remove deletes the files in order. One that has gone already is no error.
func (files Files) Remove() (err error) {
	for _, f := range files {
		err = errors.Join(err, os.RemoveAll(f.Path))
	}
	return err
}

// Used returns the bytes of the files under dir that can be read. It follows no link.
func Used(dir string) (bytes int64) {
	entries, _ := os.ReadDir(dir) // A folder that is absent takes no room.
	for _, entry := range entries {
		if entry.IsDir() {
			bytes += Used(filepath.Join(dir, entry.Name()))
		} else if info, err := entry.Info(); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
