package disk

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

const (
	// removers is above the number of cores, since removal mostly waits for the disk.
	removers = 8
	// wide is how many folders on one level are enough to share out evenly.
	wide = 4 * removers
)

// RemoveAll is os.RemoveAll for trees with read-only folders, which test
// suites and Go's module cache leave behind.
func RemoveAll(path string) error {
	if thin(path); os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(p string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(p, 0o700) // RemoveAll below reports what stays.
		}
		return nil
	})
	return os.RemoveAll(path)
}

// thin removes side by side the folders on the first wide level under dir, if it
// has one. That halves the time for a checkout. It never leaves dir by a link,
// and what it cannot remove stays for the caller to report.
func thin(dir string) {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	level := []string{"."}
	for len(level) > 0 && len(level) < wide {
		level = foldersIn(dir, level)
	}
	var group errgroup.Group
	group.SetLimit(removers)
	for _, name := range level {
		group.Go(func() error { return root.RemoveAll(name) })
	}
	_, _ = group.Wait(), root.Close()
}

func foldersIn(dir string, parents []string) (folders []string) {
	for _, parent := range parents {
		entries, _ := os.ReadDir(filepath.Join(dir, parent)) // What cannot be listed is left.
		for _, e := range entries {
			if e.IsDir() {
				folders = append(folders, path.Join(parent, e.Name()))
			}
		}
	}
	return folders
}
