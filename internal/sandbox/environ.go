package sandbox

import (
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// environ is a command's environment, which is not this process's.
type environ []string

func (e environ) get(name string) string {
	for _, entry := range slices.Backward(e) {
		k, v, _ := strings.Cut(entry, "=")
		if k == name || runtime.GOOS == "windows" && strings.EqualFold(k, name) {
			return v
		}
	}
	return ""
}

// unique keeps the last entry of each name, since programs disagree on which
// counts. It never returns nil, which os/exec would take for "inherit".
func (e environ) unique() []string {
	kept, seen := []string{}, map[string]bool{}
	for _, entry := range slices.Backward(e) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}

// lookPath finds program as a shell in dir would.
func (e environ) lookPath(dir, program string) (string, error) {
	inDir := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if filepath.Base(program) != program {
		path, err := exec.LookPath(inDir(program))
		return path, errors.Unwrap(err)
	}
	for _, folder := range filepath.SplitList(e.get("PATH")) {
		if path, err := exec.LookPath(inDir(filepath.Join(folder, program))); err == nil {
			return path, nil
		}
	}
	return "", errors.New("command not found")
}
