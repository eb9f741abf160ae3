package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func TestRemoveAllOfAWideTreeFollowsNoLink(t *testing.T) {
	top := t.TempDir()
	outside, doomed := filepath.Join(top, "outside"), filepath.Join(top, "doomed")
	var err error
	for i := range 2 * wide {
		name := strconv.Itoa(i)
		err = errors.Join(err, WriteCache(filepath.Join(outside, name, "file"), nil), WriteCache(filepath.Join(doomed, "src", name, "file"), nil))
	}
	err = errors.Join(err, os.Chmod(filepath.Join(doomed, "src", "1"), 0o500))
	for _, link := range []string{"link", "doomed/link", "doomed/src/link", "doomed/src/0/link"} {
		err = errors.Join(err, os.Symlink(outside, filepath.Join(top, link)))
	}
	if err = errors.Join(err, RemoveAll(doomed), RemoveAll(filepath.Join(top, "link"))); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Lstat(doomed); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the tree is still there: %v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(outside, "*", "file")); len(left) != 2*wide {
		t.Errorf("%d of %d files are left behind the links", len(left), 2*wide)
	}
}
