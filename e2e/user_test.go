package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"surety/e2e/product"
)

// A user is a person at a terminal, in a repository made from a fixture.
type user struct {
	t   *testing.T
	dir string
	env []string
}

func newUser(t *testing.T, fixture string) *user {
	t.Helper()
	top := t.TempDir()
	env, err := product.Env(filepath.Join(top, "home"))
	u := &user{t, filepath.Join(top, "my repo"), env}
	if err == nil {
		err = layOut(filepath.Join("testdata", "fixture", fixture+".txtar"), u.dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	u.sh("git init -q && git add -A && git commit -qm first")
	return u
}

func (u *user) command(script string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env = u.dir, u.env
	return cmd
}

// sh ends the test if script fails.
func (u *user) sh(script string) []byte {
	u.t.Helper()
	out, err := u.command(script).CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

func decode[T any](t *testing.T, data []byte) (v T) {
	t.Helper()
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatalf("%v\n%s", err, data)
	}
	return v
}
