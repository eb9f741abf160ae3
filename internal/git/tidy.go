package git

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"surety/internal/disk"
)

// A layout says of each path in a tree whether it is a folder. A submodule is
// not, since its own checkout tidies it.
type layout map[string]bool

func layoutOf(entries []Entry) layout {
	l := make(layout, len(entries))
	l["."] = true
	for _, e := range entries {
		l[e.Path] = false
		for dir := path.Dir(e.Path); !l[dir]; dir = path.Dir(dir) {
			l[dir] = true
		}
	}
	return l
}

// tidy clears the tracked folders under root of what an earlier check left that
// git would overlook or be misled by. That takes a look at every file, so
// folders are shared out among the cores.
func (l layout) tidy(root string) error {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	var enter func(name string) error
	enter = func(name string) error {
		do := func() error { return l.tidyFolder(root, name, enter) }
		if group.TryGo(do) {
			return nil
		}
		return do()
	}
	return errors.Join(enter("."), group.Wait())
}

// tidyFolder calls enter for each tracked folder in the folder name.
func (l layout) tidyFolder(root, name string, enter func(name string) error) error {
	dir := filepath.Join(root, name)
	info, err := os.Lstat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return os.Remove(dir) // Through a link, git would take other files for the folder's.
	case info.Mode()&0o700 != 0o700:
		if err := os.Chmod(dir, 0o755); err != nil {
			return err
		}
	}
	children, err := readDir(dir)
	for _, child := range children {
		inner := path.Join(name, child.Name())
		if isDir, tracked := l[inner]; isDir {
			err = errors.Join(err, enter(inner))
		} else if inTheWay(child, tracked) {
			err = errors.Join(err, disk.RemoveAll(filepath.Join(root, inner)))
		}
	}
	return err
}

// readDir is os.ReadDir with entries whose Info is looked up from the open
// folder, which spares the system a walk down the whole path for each.
func readDir(dir string) ([]fs.DirEntry, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(root.FS(), ".")
	return entries, errors.Join(err, root.Close())
}

func inTheWay(d fs.DirEntry, tracked bool) bool {
	switch {
	case d.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return true // Git lists no pipe or socket.
	case !tracked:
		return d.Name() == ".git" || d.Name() == ".gitattributes"
	}
	info, err := d.Info()
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o600 != 0o600
}
