package onboard

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"surety/internal/disk"
	"surety/internal/shell"
	"surety/internal/workspace"
)

const (
	// syncLine leaves stdin to the rest of the hook, and cannot stop a push.
	syncLine = " sync --quiet </dev/null || true # added by surety sync --install-hook"
	ownStart = "#!/bin/sh\n# Made by Surety.\n"
)

// A PrePush is the hook that Surety's line went into or came out of.
type PrePush struct {
	Path    string `json:"path"`
	Changed bool   `json:"changed"`
	// Add is the line for the user to add, and Why the reason that Surety did not.
	Add string `json:"add,omitempty"`
	Why string `json:"why,omitempty"`
}

func ownPrePush(w *workspace.Workspace) string {
	return filepath.Join(w.Repo.CommonDir, "hooks", "pre-push")
}

// InstallPrePush adds one line to the clone's pre-push hook, ahead of the user's,
// which may exit. A hook that others share, or that is no shell script, is left alone.
func InstallPrePush(ctx context.Context, w *workspace.Workspace) (PrePush, error) {
	program, err := ownPath()
	dir, dirErr := w.Repo.HooksPath(ctx)
	if err = errors.Join(err, dirErr); err != nil {
		return PrePush{}, err
	}
	done := PrePush{Path: filepath.Join(dir, "pre-push")}
	byHand := func(why string) (PrePush, error) {
		done.Add, done.Why = "surety sync --quiet </dev/null || true", why
		return done, nil
	}
	if disk.Real(dir) != filepath.Dir(ownPrePush(w)) {
		return byHand("belongs to core.hooksPath, not to this clone alone")
	}
	old, mode := []byte(ownStart), fs.FileMode(0o755)
	switch info, err := os.Lstat(done.Path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return done, err
	case !info.Mode().IsRegular():
		return byHand("is a link")
	case info.Mode()&0o100 == 0 && os.PathSeparator == '/':
		return byHand("is not executable")
	default:
		if old, err = os.ReadFile(done.Path); err != nil {
			return done, err
		}
		mode = info.Mode().Perm()
	}
	first, rest, whole := strings.Cut(withoutSync(string(old)), "\n")
	isShell := func(word string) bool { return slices.Contains([]string{"sh", "bash", "dash", "zsh"}, path.Base(word)) }
	if !whole || !strings.HasPrefix(first, "#!") || !slices.ContainsFunc(strings.Fields(first[2:]), isShell) {
		return byHand("is not a shell script")
	}
	text := first + "\n" + shell.Quote(program) + syncLine + "\n" + rest
	done.Changed = text != string(old)
	return done, disk.WriteFile(done.Path, []byte(text), mode)
}

func withoutSync(text string) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool { return strings.Contains(line, syncLine) }), "")
}

// RemovePrePush puts the hook back as it was.
func RemovePrePush(_ context.Context, w *workspace.Workspace) (PrePush, error) {
	done := PrePush{Path: ownPrePush(w)}
	old, _ := os.ReadFile(done.Path) // With no hook, there is nothing to take out.
	text := withoutSync(string(old))
	if done.Changed = text != string(old); !done.Changed {
		return done, nil
	} else if text == ownStart {
		return done, os.Remove(done.Path)
	}
	info, err := os.Stat(done.Path)
	if err != nil {
		return done, err
	}
	return done, disk.WriteFile(done.Path, []byte(text), info.Mode().Perm())
}
