package git

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"surety/internal/disk"
)

const (
	// largeSize is the size from which hashing a file costs more than remembering it.
	largeSize = 1 << 20
	// settled is how old a file must be before its time proves it unchanged,
	// on a file system with coarse clocks.
	settled = 2 * time.Second
)

// largeFiles remembers the blobs of large files that the user's index does
// not cover, so that an untracked data set is not hashed at every turn.
type largeFiles struct {
	path  string
	known map[string]largeFile // from the last snapshot
	seen  map[string]largeFile // in this one
}

type largeFile struct {
	Stamp string
	Entry Entry
}

func (r *Repo) loadLargeFiles() *largeFiles {
	l := &largeFiles{path: filepath.Join(r.GitDir, "surety", "large-files.json"), seen: map[string]largeFile{}}
	if data, err := os.ReadFile(l.path); err == nil && json.Unmarshal(data, &l.known) != nil {
		l.known = nil
	}
	return l
}

// lookUp returns name's entry if the file is large and has not changed.
func (l *largeFiles) lookUp(root, name string) (Entry, bool) {
	info, err := os.Lstat(filepath.Join(root, name))
	if err != nil || info.Size() < largeSize || time.Since(info.ModTime()) < settled {
		return Entry{}, false
	}
	f := l.known[name]
	if stamp := disk.Stamp(info); f.Stamp != stamp {
		f = largeFile{Stamp: stamp}
	}
	l.seen[name] = f
	return f.Entry, f.Entry.Exists()
}

// save remembers the blobs that index now has for the files that were looked up.
func (l *largeFiles) save(ctx context.Context, r *Repo, index string) error {
	if maps.Equal(l.known, l.seen) {
		return nil
	}
	out, err := r.run(ctx, call{index: index}, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for _, record := range records(out) {
		meta, name, _ := strings.Cut(record, "\t")
		if f, ok := l.seen[name]; ok {
			fields := strings.Fields(meta)
			l.seen[name] = largeFile{f.Stamp, Entry{name, fields[0], fields[1]}}
		}
	}
	data, err := json.Marshal(l.seen)
	if err != nil {
		return err
	}
	return disk.WriteCache(l.path, data)
}
