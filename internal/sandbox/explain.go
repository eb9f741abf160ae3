package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"surety/internal/disk"
)

// Denial names the rule that stopped a command.
type Denial struct {
	Setting string // "writable", "network" or "hidden"
	Path    string // as the command printed it; empty for "network"
}

// Explain reports whether a failed command's output shows that r caused the
// failure: a refusal of an absolute path that r forbids and the user could
// otherwise use, or a network error that has no other cause than being offline.
// It is only meaningful for the containment that Result says held.
func Explain(output []byte, r Rules) (Denial, bool) {
	zs := r.zones()
	// Rust programs name the path in one paragraph and the cause in the next.
	text := strings.ReplaceAll(string(output), "\n\nCaused by:\n ", ":")
	for line := range strings.Lines(strings.ReplaceAll(text, "\n  Caused by:", ":")) {
		lower := strings.ToLower(line)
		if !r.Network && soundsOffline(lower) {
			return Denial{Setting: "network"}, true
		}
		refused := containsAny(lower, "permission denied", "read-only file system", "accessdeniedexception")
		if !refused && !strings.Contains(lower, "no such file or directory") {
			continue
		}
		for _, path := range failedPaths(line) {
			switch a := zs.at(disk.Real(path)); {
			// A covered path looks missing, though it is not.
			case a == hidden && (refused || exists(path)):
				return Denial{"hidden", path}, true
			case a == readable && refused && !containsAny(lower, "fork/exec ", "cannot start ") && userCanWrite(path):
				return Denial{"writable", path}, true
			}
		}
	}
	return Denial{}, false
}

func soundsOffline(line string) bool {
	return containsAny(line, "network is unreachable", "enetunreach", "eai_again", "unknownhostexception",
		"temporary failure in name resolution", "could not resolve host", "couldn't resolve host",
		"could not resolve proxy", "couldn't resolve proxy") ||
		strings.Contains(line, "lookup ") && strings.Contains(line, ":53: read: connection refused")
}

// pathPattern finds the path that stands right before or after a system error,
// and not others on the line, such as the shell's own or a source position.
var pathPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		cause = `(?:permission denied|read-only file system|no such file or directory|AccessDeniedException)`
		quote = "['\"`‘’]"
		path  = "(/[^:'\"`‘’\r\n]*)"
	)
	return regexp.MustCompile(`(?i)(?:^|\s|` + quote + `)` + path + quote + `?(?:: +| \()` + cause +
		`|` + cause + `(?::|, \w+| @ \w+ -| \(os error \d+\) at path) ` + quote + `?` + path)
})

func failedPaths(line string) (paths []string) {
	for _, m := range pathPattern().FindAllStringSubmatch(line, -1) {
		// A rename or link names two paths.
		paths = append(paths, strings.Split(strings.ReplaceAll(strings.TrimSpace(m[1]+m[2]), " /", "\n/"), "\n")...)
	}
	return paths
}

// userCanWrite reports whether path could be written or created with no sandbox.
func userCanWrite(path string) bool {
	for missing := 0; ; missing++ {
		parent := filepath.Dir(path)
		if parent == path && missing > 1 {
			return false // Not even its first folder exists: it is a URL's path, or made up.
		}
		if exists(path) || parent == path {
			return mayWrite(path)
		}
		path = parent
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
