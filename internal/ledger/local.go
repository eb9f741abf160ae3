package ledger

import (
	"path/filepath"
	"time"

	"surety/internal/disk"
)

func (l *Ledger) blobDir() string { return filepath.Join(l.dir, "blobs") }

func (l *Ledger) traceDir() string { return filepath.Join(l.dir, "trace") }

// Usage is the bytes that each part of a ledger takes.
type Usage struct{ Chains, Index, Blobs, Traces int64 }

// Usage measures the ledger's folders.
func (l *Ledger) Usage() Usage {
	return Usage{disk.Used(l.chainDir()), disk.Used(filepath.Join(l.dir, "index")), disk.Used(l.blobDir()), disk.Used(l.traceDir())}
}

// SpareBlobs lists the blobs that were last stored before cutoff, and then the
// oldest of the others until the rest fit in size bytes.
func (l *Ledger) SpareBlobs(cutoff time.Time, size int64) disk.Files {
	blobs := disk.List(l.blobDir(), "[0-9a-f]*")
	n := 0
	for left := blobs.Size(); n < len(blobs) && (blobs[n].Time.Before(cutoff) || left > size); n++ {
		left -= blobs[n].Size
	}
	return blobs[:n]
}

// Traces lists the file of each agent session's trace.
func (l *Ledger) Traces() disk.Files { return disk.List(l.traceDir(), "*.jsonl") }
