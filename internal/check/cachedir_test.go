package check

import (
	"os"
	"path/filepath"
	"testing"

	"surety/internal/disk"
)

func TestCheckoutsAvoidTheWorkTreeAndHiddenFolders(t *testing.T) {
	top := disk.Real(t.TempDir())
	at := func(name string) string { return filepath.Join(top, name) }
	if err := os.WriteFile(at("file"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	places := []string{at("repo/cache"), at(".cache/surety"), at("file/surety"), at("var/surety")}
	if got := choose(at("repo"), places); got != at("var/surety") {
		t.Errorf("got %s", got)
	}
	if got := choose(at("repo"), places[:3]); got != at(".cache/surety") {
		t.Errorf("with nothing better, got %s", got)
	}
}
