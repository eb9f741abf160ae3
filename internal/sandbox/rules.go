package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"surety/internal/disk"
)

// Rules say what a command may reach. Whatever they do not name can be read
// and executed but not written; the usual devices and /dev/shm can be written.
//
// Paths are absolute folders or files. Links are followed, and paths missing at
// the start are passed over. The innermost path decides, and of equal paths
// Writable wins over Readable, and Readable over Hidden.
//
// Hidden guards content: names, modes and times stay within reach, and so do
// unix sockets. Landlock can only allow, so a Hidden path inside a Writable one
// is covered in a mount namespace, where it looks empty and read-only. Where no
// namespace can be made it is hidden all the same, at the price that nothing can
// be created or removed directly in the folders that lead to it.
type Rules struct {
	Writable []string // the checkout, its TMPDIR, tool caches
	Readable []string // readable even though inside a Hidden path
	Hidden   []string // neither readable nor writable
	Network  bool     // false: a network of its own with only loopback
}

type access byte

const (
	hidden access = iota
	readable
	writable
)

// A zone is a real path and the access to all below it, up to the next zone.
type zone struct {
	path   string
	access access
}

// zones are sorted so that a folder comes before its content.
type zones []zone

func (r Rules) zones() zones {
	devices := []string{
		"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty",
		"/dev/ptmx", "/dev/pts", "/dev/shm", "/dev/mqueue", "/dev/fuse", "/dev/kvm", "/dev/dri",
	}
	var all zones
	add := func(a access, paths []string) {
		for _, path := range paths {
			if abs, err := filepath.Abs(path); err == nil && path != "" {
				all = append(all, zone{disk.Real(abs), a})
			}
		}
	}
	add(hidden, r.Hidden)
	add(readable, r.Readable)
	add(writable, slices.Concat(r.Writable, devices))
	slices.SortFunc(all, func(a, b zone) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(b.access, a.access))
	})
	return slices.CompactFunc(all, func(a, b zone) bool { return a.path == b.path })
}

// existing returns the zones that are on disk and differ from their surroundings,
// starting with one for the root.
func (zs zones) existing() zones {
	kept := zones{{"/", zs.at("/")}}
	for _, z := range zs {
		around := kept.at(z.path)
		if z.access == around || z.access == readable && around == writable {
			continue
		}
		if _, err := os.Stat(z.path); err == nil {
			kept = append(kept, z)
		}
	}
	return kept
}

// at returns the access to a real path.
func (zs zones) at(path string) access {
	a := readable
	for _, z := range zs {
		if z.holds(path) && (z.access != readable || a == hidden) {
			a = z.access
		}
	}
	return a
}

func (z zone) holds(path string) bool {
	rest, ok := strings.CutPrefix(path, z.path)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || z.path == "/")
}
