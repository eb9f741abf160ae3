package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"surety/internal/disk"
)

// A Checkout is a tree laid out in a folder outside the user's work tree. The
// folder is a repository of its own that borrows the user's objects, so that
// checks can run git there without reaching the user's refs or index.
type Checkout struct {
	repo       *Repo
	call       call
	submodules map[string]*Checkout
	redirected map[string]string // the new target of each link that was changed
}

// Checkout makes the tracked files in dir equal to tree, rewriting only those
// that differ; index is where it remembers them. Untracked files stay, but
// for those that Strays could not list or that would sway git. The caller has
// dir and index to itself.
func (r *Repo) Checkout(ctx context.Context, tree, dir, index string) (*Checkout, error) {
	defer r.hold(ctx)(tree)
	return r.checkout(ctx, tree, dir, index, func() (string, error) { return r.commitOf(ctx, tree) })
}

// checkout calls findHead, for the checkout's HEAD, while it writes the files.
func (r *Repo) checkout(ctx context.Context, tree, dir, index string, findHead func() (string, error)) (*Checkout, error) {
	c := &Checkout{r, call{index: index, workTree: dir}, map[string]*Checkout{}, map[string]string{}}
	entries, err := r.Entries(ctx, tree)
	if err != nil {
		return nil, err
	}
	if err := layoutOf(entries).tidy(dir); err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.RemoveAll(index+".lock")); err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.Go(func() error {
		head, err := findHead()
		if err != nil {
			return err
		}
		return c.writeGitDir(ctx, head)
	})
	_, err = r.write(ctx, c.call, "read-tree", "--reset", "-u", "--no-sparse-checkout", tree)
	if err := cmp.Or(err, group.Wait()); err != nil {
		return nil, err
	}
	if err := copyIndex(index, filepath.Join(dir, ".git", "index")); err != nil {
		return nil, err
	}
	for _, e := range entries {
		switch e.Mode {
		case ModeSymlink:
			err = c.redirect(e.Path)
		case ModeSubmodule:
			err = c.checkOutSubmodule(ctx, e)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.Path, err)
		}
	}
	return c, nil
}

// redirect points a link that leads into the user's work tree at the same
// path in the checkout, so that the checkout's own code is what runs.
func (c *Checkout) redirect(name string) error {
	link := filepath.Join(c.call.workTree, name)
	target, _ := os.Readlink(link) // Without link support it is a plain file.
	rel, inside := disk.Within(c.repo.Root, disk.Real(target))
	if !filepath.IsAbs(target) || !inside {
		return nil
	}
	if err := os.Remove(link); err != nil {
		return err
	}
	c.redirected[name] = filepath.Join(c.call.workTree, rel)
	return os.Symlink(c.redirected[name], link)
}

func (c *Checkout) checkOutSubmodule(ctx context.Context, e Entry) error {
	dir := filepath.Join(c.call.workTree, e.Path)
	sub := c.repo.submodule(e.Path)
	if sub == nil { // The user has not initialised it either.
		return errors.Join(disk.RemoveAll(dir), os.MkdirAll(dir, 0o755))
	}
	commit, err := sub.Commit(ctx, e.ID)
	if err != nil {
		return err
	} else if commit.ID == "" {
		return fmt.Errorf("the submodule lacks commit %.10s; fetch it there", e.ID)
	}
	c.submodules[e.Path], err = sub.checkout(ctx, commit.Tree, dir, c.call.index+"+"+url.PathEscape(e.Path), func() (string, error) { return commit.ID, nil })
	return err
}

// writeGitDir makes the checkout's .git anew: HEAD is head, the tags are
// the user's, and nothing that an earlier check wrote there remains.
func (c *Checkout) writeGitDir(ctx context.Context, head string) error {
	r := c.repo
	tags, err := r.run(ctx, call{}, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return err
	}
	config := "[core]\n\trepositoryformatversion = 0\n"
	if len(head) == 64 {
		config = "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	files := map[string]string{
		"HEAD":                    head + "\n",
		"config":                  config,
		"packed-refs":             string(tags),
		"objects/info/alternates": r.store + "\n" + r.objects() + "\n",
	}
	if shallow, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow")); err == nil {
		files["shallow"] = string(shallow)
	}
	dir := filepath.Join(c.call.workTree, ".git")
	err = errors.Join(disk.RemoveAll(dir), os.MkdirAll(filepath.Join(dir, "refs"), 0o755), os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o755))
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return err
}

// Objects lists the object stores that git, run in the checkout, reads.
func (c *Checkout) Objects() []string {
	dirs := []string{c.repo.store, c.repo.objects()}
	for _, sub := range c.submodules {
		dirs = append(dirs, sub.Objects()...)
	}
	return dirs
}

// Modified lists the tracked files that no longer match the tree.
func (c *Checkout) Modified(ctx context.Context) ([]string, error) {
	return c.list(ctx, "--modified")
}

// Strays lists what is in the checkout but not in its tree, less what keep
// accepts. A listed folder holds nothing that is kept.
func (c *Checkout) Strays(ctx context.Context, keep func(path string) bool) ([]string, error) {
	untracked, err := c.list(ctx, "--others", "--directory")
	var strays []string
	for _, name := range untracked {
		found, _ := c.straysUnder(strings.TrimSuffix(name, "/"), keep)
		strays = append(strays, found...)
	}
	return strays, err
}

func (c *Checkout) straysUnder(name string, keep func(string) bool) (strays []string, holdsKept bool) {
	if keep(name) {
		return nil, true
	}
	full := filepath.Join(c.call.workTree, name)
	var children []fs.DirEntry
	if info, err := os.Lstat(full); err == nil && info.IsDir() {
		children, _ = os.ReadDir(full) // What cannot be listed is a stray as a whole.
	}
	for _, child := range children {
		found, kept := c.straysUnder(name+"/"+child.Name(), keep)
		strays, holdsKept = append(strays, found...), holdsKept || kept
	}
	if !holdsKept {
		return []string{name}, false
	}
	return strays, true
}

func (c *Checkout) list(ctx context.Context, flags ...string) ([]string, error) {
	out, err := c.repo.run(ctx, c.call, append([]string{"ls-files", "-z"}, flags...)...)
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(records(out), func(name string) bool {
		want, ok := c.redirected[name]
		if ok {
			target, _ := os.Readlink(filepath.Join(c.call.workTree, name)) // What is no longer a link is listed.
			ok = target == want
		}
		return ok
	})
	for _, dir := range slices.Sorted(maps.Keys(c.submodules)) {
		inner, err := c.submodules[dir].list(ctx, flags...)
		if err != nil {
			return nil, err
		}
		for _, name := range inner {
			names = append(names, dir+"/"+name)
		}
	}
	return names, nil
}
