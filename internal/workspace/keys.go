package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"surety/internal/disk"
)

func (w *Workspace) keysPath() string { return filepath.Join(w.Repo.Home(), "key-files") }

func (w *Workspace) notedKeys() []string {
	data, _ := os.ReadFile(w.keysPath()) // Absent until a key is named.
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}

// SigningKey returns the file that git's user.signingKey names, or "".
func (w *Workspace) SigningKey(ctx context.Context) (string, error) {
	path, err := w.Repo.Config(ctx, "user.signingKey")
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir() // With no home, no key is found there.
		path = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(path) { // The id of a GPG key, or a key written out.
		return "", err
	}
	return path, err
}

// KeyFiles returns where private keys that sign for people are known to be,
// other than in ~/.ssh: git's signing key, and each that an answer has named.
func (w *Workspace) KeyFiles(ctx context.Context) ([]string, error) {
	path, err := w.SigningKey(ctx)
	if path == "" {
		return w.notedKeys(), err
	}
	return append(w.notedKeys(), strings.TrimSuffix(path, ".pub")), err
}

// NoteKeyFile remembers a file that has signed an answer.
func (w *Workspace) NoteKeyFile(path string) error {
	path, err := filepath.Abs(strings.TrimSuffix(path, ".pub"))
	if err != nil || slices.Contains(w.notedKeys(), path) {
		return err
	}
	return disk.WriteFile(w.keysPath(), []byte(strings.Join(append(w.notedKeys(), path), "\x00")), 0o600)
}
