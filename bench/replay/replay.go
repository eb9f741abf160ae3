package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"surety/internal/disk"
	"surety/internal/event"
	"surety/internal/policy"
	"surety/internal/shell"
)

// A replay has a clone for Surety and for each baseline, so that none of them
// finds the repository's own code compiled by another.
type replay struct {
	dir                  string
	changes, every       int
	fullRuns             int
	paths, config        string
	full, cached, shared string
	// at is the commit that each clone last ran on.
	at map[string]string
}

// A cost is what a command took, its children included.
type cost struct {
	wall, cpu time.Duration
	failed    bool
}

func (c cost) plus(d cost) cost { return cost{c.wall + d.wall, c.cpu + d.cpu, c.failed} }

func (c cost) String() string {
	if c.wall == 0 {
		return "-\t-"
	}
	return fmt.Sprintf("%.1f\t%.1f", c.wall.Seconds(), c.cpu.Seconds())
}

// A change is the cost of one commit. A baseline that was not run has none.
type change struct {
	shared, surety, full, cached cost
	// unbuilt is true if it failed at once, which would pass for a saving.
	unbuilt bool
}

// sh runs a script in a clone. That it fails is part of its cost, not an error.
func (r *replay) sh(clone, script string) (cost, []byte, error) {
	args := shell.Args(script)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = filepath.Join(r.dir, clone)
	cmd.Env = append(os.Environ(), "CI=true", "PATH="+filepath.Join(r.dir, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	start := time.Now()
	out, err := cmd.Output()
	if cmd.ProcessState == nil {
		return cost{}, nil, err
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(out) == 0 {
		out = exit.Stderr
	}
	return cost{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), err != nil}, out, nil
}

func (r *replay) must(clone, script string) (string, error) {
	c, out, err := r.sh(clone, script)
	if c.failed {
		err = fmt.Errorf("%s failed:\n%s", script, out)
	}
	return strings.TrimSpace(string(out)), err
}

func (r *replay) run(repository string) error {
	commits, err := r.setUp(repository)
	if err != nil {
		return err
	}
	fmt.Println("commit\tverdict\tunits run\tshared wall\tCPU\tSurety wall\tCPU\tfull wall\tCPU\tcached wall\tCPU")
	var changes []change
	for i, commit := range commits {
		c, err := r.replay(commit, i%r.every == r.every/2 || len(commits) <= r.every/2 && i == 0)
		if err != nil {
			return err
		}
		if !c.unbuilt {
			changes = append(changes, c)
		}
	}
	fmt.Printf("\n%d changes did not build here, and are left out\n", len(commits)-len(changes))
	summarise(changes)
	if err := r.overhead(commits[len(commits)-1]); err != nil {
		return err
	}
	_, err = r.must("surety", "surety uninstall") // Its checkouts lie elsewhere.
	return err
}

// setUp returns the commits to replay, oldest first.
func (r *replay) setUp(repository string) ([]string, error) {
	build := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Join(r.dir, "bin", "surety"), "surety/cmd/surety")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	repository, err := filepath.Abs(repository)
	config := []byte(goConfig)
	if r.config != "" && err == nil {
		config, err = os.ReadFile(r.config)
	}
	if err = errors.Join(err, build.Run()); err != nil {
		return nil, err
	}
	r.at = map[string]string{}
	for _, clone := range []string{"surety", "full", "cached"} {
		if _, err := r.must("", shell.Join([]string{"git", "clone", "-q", repository, clone})); err != nil {
			return nil, err
		}
	}
	list, err := r.must("surety", fmt.Sprintf("git rev-list --first-parent --min-parents=1 --reverse -n %d HEAD -- %s", r.changes, shell.Join(strings.Fields(r.paths))))
	if err != nil || list == "" {
		return nil, errors.Join(err, errors.New("no commit touches -paths"))
	}
	if err := disk.WriteCache(filepath.Join(r.dir, "surety", policy.Path), config); err != nil {
		return nil, err
	}
	_, err = r.must("surety", "surety init --no-hooks")
	return strings.Fields(list), err
}

// replay measures one commit. Each contender has seen its parent before, unmeasured.
func (r *replay) replay(commit string, baselines bool) (c change, err error) {
	parent, err := r.must("surety", "git rev-parse "+commit+"^")
	if err != nil {
		return c, err
	}
	measure := func(clone string, script func(commit, base string) string) (took cost, out []byte) {
		for _, at := range []string{parent, commit} {
			if r.at[clone] != at && err == nil && script(at, parent) != "" {
				if _, err = r.must(clone, "git checkout -qf "+at); err == nil {
					took, out, err = r.sh(clone, script(at, parent))
				}
				r.at[clone] = at
			}
		}
		return took, out
	}
	always := func(script string) func(string, string) string { return func(string, string) string { return script } }
	// The same clone serves under another name, so that it keeps its own place.
	c.shared, _ = measure("surety/.", always(r.shared))
	var out []byte
	c.surety, out = measure("surety", func(at, base string) string { return "surety verify --json --rev " + at + " --base " + base })
	if baselines {
		c.full, _ = measure("full", always(r.full))
		c.cached, _ = measure("cached", always(r.cached))
	}
	var v event.Verdict
	if err == nil && json.Unmarshal(out, &v) != nil {
		err = fmt.Errorf("surety gave no verdict on %.10s:\n%s", commit, out)
	}
	ran, outcome := 0, string(v.Outcome)
	for _, row := range v.Checks {
		if !row.Reused {
			ran++
		}
		c.unbuilt = c.unbuilt || row.Status == event.Error || strings.Contains(strings.Join(row.Failed, ""), "[did not build]")
	}
	if c.full.failed && v.Outcome.OK() {
		outcome += ", BUT THE FULL PASS FAILED"
	}
	fmt.Printf("%.10s\t%s\t%d/%d\t%s\t%s\t%s\t%s\n", commit, outcome, ran, len(v.Checks), c.shared, c.surety, c.full, c.cached)
	return c, err
}

// overhead sets a verification that reuses nothing beside the bare command.
func (r *replay) overhead(commit string) error {
	if _, err := r.must("full", "git checkout -qf "+commit); err != nil || r.fullRuns == 0 {
		return err
	}
	var ours, bare []cost
	for range r.fullRuns + 1 {
		a, _, errOurs := r.sh("surety", "surety verify --full --rev "+commit+" --base "+commit)
		b, _, errBare := r.sh("full", r.full)
		if err := errors.Join(errOurs, errBare); err != nil {
			return err
		}
		ours, bare = append(ours, a), append(bare, b)
	}
	// The first pair may have had more to compile.
	for _, of := range measures {
		a, b := median(of.all(ours[1:])), median(of.all(bare[1:]))
		fmt.Printf("overhead on a full pass, %s: %.1f%% (%.1f s beside %.1f s)\n", of.name, 100*(a/b-1), a, b)
	}
	return nil
}
