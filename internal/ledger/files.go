package ledger

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"surety/internal/disk"
)

const chainExt = ".jsonl"

// manyChains is the number from which a look at every file, for every query,
// would be felt. Each run of CI that shares its events adds one.
const manyChains = 16

// A listing is the files of the chains, as they were when their folder had a stamp.
type listing struct {
	stamp string
	files map[string]fs.FileInfo
}

// IsChain reports whether name can be that of a chain: a writer's, or that and
// a dash and the start of an id, for a fork.
func IsChain(name string) bool {
	writer, fork, forked := strings.Cut(name, "-")
	return isName(writer) && (!forked || isName(fork))
}

func isName(s string) bool {
	return s != "" && len(s) <= 64 && strings.Trim(s, "0123456789abcdef") == ""
}

// WriterOf returns the writer of the chain name.
func WriterOf(name string) string {
	writer, _, _ := strings.Cut(name, "-")
	return writer
}

func (l *Ledger) chainDir() string { return filepath.Join(l.dir, "ledger") }

func (l *Ledger) chainPath(name string) string { return filepath.Join(l.chainDir(), name+chainExt) }

// asideDir keeps the bytes that had to make way in a chain.
func (l *Ledger) asideDir() string { return filepath.Join(l.dir, "torn") }

// files returns the file of each chain. The caller holds l.mu.
func (l *Ledger) files() (map[string]fs.FileInfo, error) {
	dir, err := os.Stat(l.chainDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if len(l.listed.files) >= manyChains && l.listed.stamp == disk.Stamp(dir) {
		return l.listed.files, nil
	}
	entries, err := os.ReadDir(l.chainDir())
	if err != nil {
		return nil, err
	}
	files := make(map[string]fs.FileInfo, len(entries))
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), chainExt); ok && IsChain(name) {
			if files[name], err = os.Stat(l.chainPath(name)); err != nil {
				return nil, err
			}
		}
	}
	l.listed = listing{disk.Stamp(dir), files}
	return files, nil
}

// changed follows every write to a chain. It marks the folder for other
// processes. Indexing at once lets the next reader tell an edit of the file
// from this write; if that fails, the reader catches up.
func (l *Ledger) changed() {
	_ = os.Chtimes(l.chainDir(), time.Time{}, time.Now()) // Only the folder's owner may.
	l.listed = listing{}
	_ = l.indexed(func() error { return nil })
}
