package check

import (
	"os"
	"path/filepath"
	"testing"

	"surety/internal/event"
	"surety/internal/policy"
	"surety/internal/testrepo"
	"surety/internal/workspace"
)

func TestRememberedInputsAreThoseComputedAnew(t *testing.T) {
	repo := testrepo.New(t)
	repo.Sh(`mkdir sub ../bin ../site-packages; touch a b sub/a conftest.py
printf '#!/bin/sh\necho %s\n' "'{\"Sites\": [\"$PWD/../site-packages\"]}'" >../bin/python3; chmod +x ../bin/python3
ln -s "$(command -v git)" "$(command -v sh)" "$(command -v touch)" ../bin`)
	t.Setenv("PATH", repo.Path("../bin"))
	inputs := func(text string) event.Digest {
		t.Helper()
		check := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		w, err := workspace.Open(t.Context(), repo.Dir)
		check(err)
		config, err := policy.Parse([]byte(text))
		check(err)
		r, err := NewRunner(w, config)
		check(err)
		snapshot, err := w.Repo.Snapshot(t.Context())
		check(err)
		read, err := r.filesOf(t.Context(), snapshot.Tree, config.Checks["test"])
		check(err)
		return r.identify(t.Context(), config.Checks["test"], read.Digest, read.Python)
	}
	const narrow = "checks: {test: {run: make test, inputs: [a]}}"
	for name, c := range map[string]struct{ config, script string }{
		"a file":            {narrow, `echo edit >>a`},
		"a package":         {narrow, `touch -t 202001010000 ../site-packages`},
		"inputs":            {"checks: {test: {run: make test, inputs: [b]}}", ``},
		"ignore":            {"checks: {test: {run: make test, inputs: [a], ignore: [a]}}", ``},
		"tests":             {"checks: {test: {run: make test, inputs: [a], tests: [b]}}", ``},
		"the folder":        {"checks: {test: {run: make test, inputs: [a], dir: sub}}", ``},
		"the setup's files": {"setup: [{run: make deps, inputs: [b]}]\n" + narrow, ``},
	} {
		before := inputs(narrow)
		repo.Sh(c.script)
		after, again := inputs(c.config), inputs(c.config)
		if err := os.RemoveAll(filepath.Join(repo.Dir, ".git", "surety", "memo")); err != nil {
			t.Fatal(err)
		}
		if anew := inputs(c.config); after == before || after != anew || again != anew {
			t.Errorf("after a change of %s the inputs went from %.8s to %.8s and %.8s, want %.8s", name, before, after, again, anew)
		}
	}
}
