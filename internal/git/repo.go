// Package git runs the user's git. Nothing in it but a Peer changes the user's
// index, refs, objects or files: what it creates goes to a private object store.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"surety/internal/disk"
)

// ErrNoWorkTree is returned for a folder that is not in a git work tree.
var ErrNoWorkTree = errors.New("not inside a git work tree")

// A Location is where one work tree keeps its files.
type Location struct {
	Root      string // the work tree
	GitDir    string // its own state: HEAD and the index
	CommonDir string // what all work trees of the clone share
}

// Home is the folder in which Surety keeps everything about the clone.
func (l Location) Home() string { return filepath.Join(l.CommonDir, "surety") }

// Worktree names a linked work tree in its clone; the main one has no name.
func (l Location) Worktree() string {
	if l.GitDir == l.CommonDir {
		return ""
	}
	return filepath.Base(l.GitDir)
}

// At returns the location of the work tree whose top is root, without running
// git: tool-call hooks cannot afford a second process.
func At(root string) (Location, bool) {
	l := Location{Root: root, GitDir: filepath.Join(root, ".git")}
	if link, err := os.ReadFile(l.GitDir); err == nil {
		l.GitDir = resolve(root, strings.TrimPrefix(string(link), "gitdir:"))
	}
	if _, err := os.Stat(filepath.Join(l.GitDir, "HEAD")); err != nil {
		return Location{}, false
	}
	l.CommonDir = l.GitDir
	if link, err := os.ReadFile(filepath.Join(l.GitDir, "commondir")); err == nil {
		l.CommonDir = resolve(l.GitDir, string(link))
	}
	return Location{disk.Real(l.Root), disk.Real(l.GitDir), disk.Real(l.CommonDir)}, true
}

func resolve(dir, path string) string {
	if path = strings.TrimSpace(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// A Repo is one work tree of a clone, with the private object store on top of
// its own. It is safe for concurrent use.
type Repo struct {
	Location
	store  string
	listed atomic.Pointer[listing]
}

// New returns the repository at l.
func New(l Location) *Repo { return &Repo{Location: l, store: filepath.Join(l.Home(), "objects")} }

// Open returns the repository that dir lies in.
func Open(ctx context.Context, dir string) (*Repo, error) {
	cmd := exec.CommandContext(ctx, "git", "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
	cmd.Dir, cmd.Env = dir, append(ownEnv(), "LC_ALL=C")
	// A git hook exports GIT_DIR alone, which would make any folder the top.
	if os.Getenv("GIT_WORK_TREE") != "" && os.Getenv("GIT_DIR") != "" {
		cmd.Env = append(cmd.Env, "GIT_WORK_TREE="+os.Getenv("GIT_WORK_TREE"), "GIT_DIR="+os.Getenv("GIT_DIR"))
	}
	out, err := output(ctx, cmd, "rev-parse")
	if err != nil {
		if text := err.Error(); strings.Contains(text, "not a git repository") || strings.Contains(text, "must be run in a work tree") {
			return nil, ErrNoWorkTree
		}
		return nil, err
	}
	paths := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(paths) != 3 {
		return nil, errors.New("git 2.31 or later is needed")
	}
	return New(Location{disk.Real(paths[0]), disk.Real(paths[1]), disk.Real(paths[2])}), nil
}

// ownEnv is the environment less what would point git at other files.
func ownEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		switch name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY",
			"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE", "GIT_EXTERNAL_DIFF":
			return true
		}
		return strings.HasPrefix(name, "GIT_") && strings.HasSuffix(name, "_PATHSPECS")
	})
}

// A call is one git command. Its zero value acts on the user's work tree and
// index, which it must only read.
type call struct {
	index    string // another index
	workTree string // another work tree
	stdin    []byte
	input    *os.File // in place of stdin
	env      []string
	config   []string
	// own uses the user's objects, and not the private store. ask lets git prompt.
	own, ask bool
	// alone hides the user's objects, leaving only the private store.
	alone bool
}

func (r *Repo) run(ctx context.Context, c call, args ...string) ([]byte, error) {
	name := args[0]
	if c.index != "" {
		args = append([]string{"-c", "core.sparseCheckout=false", "-c", "index.sparse=false"}, args...)
	}
	for _, setting := range c.config {
		args = append([]string{"-c", setting}, args...)
	}
	// Settings that let git skip a look at the disk are off, and so are hooks.
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"-c", "core.fsmonitor=", "-c", "core.ignoreStat=false", "-c", "core.checkStat=default", "-c", "core.trustctime=true",
		"-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "submodule.recurse=false", "-c", "log.showSignature=false",
	}, args...)...)
	cmd.Dir = r.Root
	if c.workTree != "" {
		cmd.Dir = c.workTree
	}
	cmd.Env = append(ownEnv(), "GIT_DIR="+r.GitDir, "GIT_WORK_TREE="+cmd.Dir, "GIT_OPTIONAL_LOCKS=0",
		"GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1")
	if !c.ask {
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0")
	}
	if c.own {
		cmd.WaitDelay = time.Second // An SSH connection that is kept open holds git's pipes.
	} else if _, err := os.Stat(r.store); err == nil {
		cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+r.store)
		if !c.alone {
			quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(r.objects())
			cmd.Env = append(cmd.Env, `GIT_ALTERNATE_OBJECT_DIRECTORIES="`+quoted+`"`)
		}
	}
	if c.index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+c.index)
	}
	cmd.Env = append(cmd.Env, c.env...)
	if c.stdin != nil {
		cmd.Stdin = bytes.NewReader(c.stdin)
	} else if c.input != nil {
		cmd.Stdin = c.input
	}
	return output(ctx, cmd, name)
}

// write is run for a command that creates objects.
func (r *Repo) write(ctx context.Context, c call, args ...string) (string, error) {
	if err := os.MkdirAll(filepath.Join(r.store, "pack"), 0o755); err != nil {
		return "", err
	}
	out, err := r.run(ctx, c, args...)
	return strings.TrimSpace(string(out)), err
}

// line returns the output of a command that only reads, trimmed.
func (r *Repo) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, call{}, args...)
	return strings.TrimSpace(string(out)), err
}

// maybe is line for a command whose exit status 1 means "there is none".
func (r *Repo) maybe(ctx context.Context, args ...string) (string, error) {
	out, err := r.line(ctx, args...)
	if exitsWith(err, 1) {
		return "", nil
	}
	return out, err
}

func exitsWith(err error, status int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == status
}

func output(ctx context.Context, cmd *exec.Cmd, name string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return out, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("git is not on PATH; Surety needs git 2.31 or later")
	}
	return out, fmt.Errorf("git %s: %s (%w)", name, bytes.TrimSpace(stderr.Bytes()), err)
}

func (r *Repo) objects() string { return filepath.Join(r.CommonDir, "objects") }

// Config returns a setting, or "" if it is not set.
func (r *Repo) Config(ctx context.Context, key string) (string, error) {
	return r.maybe(ctx, "config", "--get", key)
}

// HooksPath returns the folder from which git takes this work tree's hooks.
func (r *Repo) HooksPath(ctx context.Context) (string, error) {
	cmd := exec.CommandContext(ctx, "git", "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	cmd.Dir, cmd.Env = r.Root, ownEnv()
	out, err := output(ctx, cmd, "rev-parse")
	return strings.TrimSuffix(string(out), "\n"), err
}

// records splits output whose items end in NUL.
func records(out []byte) []string {
	if len(out) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

func joinRecords(items []string) []byte { return []byte(strings.Join(items, "\x00") + "\x00") }
