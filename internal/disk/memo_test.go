package disk

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// recall returns the memo's answer where computing would give now.
func recall(t *testing.T, dir, now string, key ...string) string {
	t.Helper()
	got, err := Memo(dir, key, func() (string, error) { return now, nil })
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestMemoAnswersOnlyItsOwnKey(t *testing.T) {
	dir := t.TempDir()
	if recall(t, dir, "old", "a", "b"); recall(t, dir, "new", "a", "b") != "old" {
		t.Error("nothing was remembered")
	}
	if got := recall(t, dir, "new", "a b"); got != "new" {
		t.Errorf("another key gave %q", got)
	}
	// With more keys than slots, some must share one.
	for i := range 300 {
		if key := strconv.Itoa(i); recall(t, dir, key, key) != key {
			t.Errorf("%s got the answer to another key", key)
		}
	}
	if slots, err := os.ReadDir(dir); err != nil || len(slots) > 256 {
		t.Errorf("%d files, %v", len(slots), err)
	}
}

func TestMemoOfAnotherBuildIsAMiss(t *testing.T) {
	dir, own := t.TempDir(), thisBuild
	defer func() { thisBuild = own }()
	recall(t, dir, "old", "key")
	thisBuild = func() (string, error) { return "upgraded", nil }
	if got := recall(t, dir, "new", "key"); got != "new" {
		t.Errorf("got %q", got)
	}
}

func TestDamagedMemoIsAMiss(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied": func([]byte) []byte { return nil },
		"cut":     func(data []byte) []byte { return data[:len(data)-2] },
		"changed": func(data []byte) []byte { return bytes.Replace(data, []byte("old"), []byte("odd"), 1) },
	} {
		dir := t.TempDir()
		recall(t, dir, "old", "key")
		slots, _ := filepath.Glob(filepath.Join(dir, "*"))
		data, err := os.ReadFile(slots[0])
		if err = errors.Join(err, os.WriteFile(slots[0], damage(data), 0o644)); err != nil {
			t.Fatal(err)
		}
		if got := recall(t, dir, "new", "key"); got != "new" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestMemoKeepsNoFailure(t *testing.T) {
	dir := t.TempDir()
	if _, err := Memo(dir, []string{"key"}, func() (string, error) { return "half", os.ErrClosed }); !errors.Is(err, os.ErrClosed) {
		t.Errorf("the error is %v", err)
	}
	if got := recall(t, dir, "whole", "key"); got != "whole" {
		t.Errorf("got %q", got)
	}
}
