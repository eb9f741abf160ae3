package share

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/git"
	"surety/internal/ledger"
)

const (
	// The marker keeps a ref that holds something else from being written to.
	markerPath, marker = "surety-ledger", "1\n"
	// perSegment is how many events a file holds. A sync rewrites only the last
	// of a chain, and no file comes near a host's limit.
	perSegment = 256
	maxSegment = perSegment * (event.MaxSize + 1)
)

// A segment is the file of a chain that begins with the event first.
type segment struct {
	git.File
	first int64
}

// firstOf returns the seq at which the segment of the event seq begins.
func firstOf(seq int64) int64 { return (max(seq, 1)-1)/perSegment*perSegment + 1 }

func segmentPath(chain string, first int64) string {
	return fmt.Sprintf("%s/%012d.jsonl", chain, first)
}

func parseSegmentPath(path string) (chain string, first int64, ok bool) {
	chain, name, _ := strings.Cut(path, "/")
	first, err := strconv.ParseInt(strings.TrimSuffix(name, ".jsonl"), 10, 64)
	return chain, first, err == nil && ledger.IsChain(chain) && first == firstOf(first) && path == segmentPath(chain, first)
}

// segmentsAt returns the segments of each chain in a commit, in order. Files
// that this release does not know are passed over, and stay.
func (v *visit) segmentsAt(ctx context.Context, commit string) (map[string][]segment, error) {
	chains := map[string][]segment{}
	if commit == "" {
		return chains, nil
	}
	files, err := v.w.Repo.Sized(ctx, commit)
	if err != nil {
		return nil, err
	}
	var version []byte
	for _, f := range files {
		if chain, first, ok := parseSegmentPath(f.Path); ok {
			chains[chain] = append(chains[chain], segment{f, first})
		} else if f.Path == markerPath && f.Size < 64 {
			version, err = v.w.Repo.ReadFile(ctx, commit, markerPath)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case version == nil:
		return nil, fail.Usagef("%s of %s holds something other than a ledger, and was left alone; name another `ref` under `sync` in the config", v.place.Ref, v.place)
	case string(version) != marker:
		return nil, fmt.Errorf("the ledger at %s is in a newer format; upgrade Surety", v.place)
	}
	return chains, nil
}

// identify returns how a chain with these segments is known again unread.
func identify(segments []segment) (closed event.Digest, last string) {
	if len(segments) == 0 {
		return "", ""
	}
	var ids []string
	for _, s := range segments[:len(segments)-1] {
		ids = append(ids, s.Path, s.ID)
	}
	return event.SumOf(ids...), segments[len(segments)-1].ID
}
