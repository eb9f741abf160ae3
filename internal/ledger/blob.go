package ledger

import (
	"fmt"
	"os"
	"path/filepath"

	"surety/internal/disk"
	"surety/internal/event"
)

// PutBlob stores data on this machine only and returns its digest.
func (l *Ledger) PutBlob(data []byte) (event.Digest, error) {
	d := event.Sum(data)
	if err := disk.WriteCache(l.BlobPath(d), data); err != nil {
		return "", fmt.Errorf("store output: %w", err)
	}
	return d, nil
}

// Blob returns the data with digest d. A blob that was pruned, never came to
// this clone or is damaged is a miss.
func (l *Ledger) Blob(d event.Digest) (data []byte, ok bool) {
	data, err := os.ReadFile(l.BlobPath(d))
	if err != nil || event.Sum(data) != d {
		return nil, false
	}
	return data, true
}

// BlobPath is where a person can read the blob d.
func (l *Ledger) BlobPath(d event.Digest) string {
	// The name is short enough to print; Blob checks the whole digest.
	return filepath.Join(l.blobDir(), filepath.Base(string(d[:min(len(d), 20)])))
}
