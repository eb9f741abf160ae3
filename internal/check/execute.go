package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"surety/internal/disk"
	"surety/internal/event"
	"surety/internal/policy"
	"surety/internal/sandbox"
	"surety/internal/shell"
	"surety/internal/state"
)

// execute runs one check in a prepared checkout, fills in its result and
// returns its output.
func (r *Runner) execute(ctx context.Context, s *site, c *policy.Check, result *Result) ([]byte, error) {
	unlock, err := r.exclude(ctx, c)
	if errors.Is(err, errOutOfTime) {
		result.Status, result.Why = event.Deferred, "another run held the `exclusive` lock "+c.Exclusive
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer unlock()
	reports, err := expectReports(c, s.dir, true)
	if err != nil {
		return nil, err
	}
	defer reports.close()

	r.say("running %s", c.Name)
	cmd := command{
		dir: c.Dir, env: c.Env, timeout: c.Timeout, writable: c.Writable, readable: c.Readable,
		network: *c.Network, runID: result.RunID, report: reports.path,
	}
	var o outcome
	cmd.script, err = script(c, reports.path, func(lister string) ([]byte, error) {
		list := cmd
		list.script, list.quiet = lister, true
		if o, err = r.launch(ctx, s, list); err == nil && o.status != event.Pass {
			err = errNoUnits
		}
		return o.output, err
	})
	if errors.Is(err, errNoUnits) {
		result.Status, result.Why = event.Error, err.Error()
		return o.output, nil
	} else if err != nil {
		return nil, err
	}
	if o, err = r.launch(ctx, s, cmd); err != nil {
		return nil, err
	}
	result.conclude(c, o, reports, r.toleratedBy(c))
	return o.output, nil
}

func (r *Runner) toleratedBy(c *policy.Check) func(event.Digest) bool {
	return func(denial event.Digest) bool {
		receipts, _ := recent(r.w, r.config, c) // Recording the run gives the ledger's error.
		return slices.ContainsFunc(receipts, func(o state.Recorded[event.Receipt]) bool { return o.Body.Tolerated == denial })
	}
}

// exclude takes the check's exclusive lock, both for the clone and for the
// user's other repositories, always in that order.
func (r *Runner) exclude(ctx context.Context, c *policy.Check) (unlock func(), err error) {
	if c.Exclusive == "" {
		return func() {}, nil
	}
	ctx, cancel := r.bounded(ctx)
	defer cancel()
	r.say("%s waits for its turn at %s", c.Name, c.Exclusive)
	name := string(event.SumOf(c.Exclusive)[:16])
	unlockClone, err := disk.Lock(ctx, filepath.Join(r.w.Repo.Home(), "locks", name))
	if err != nil {
		return nil, err
	}
	unlockUser, err := disk.Lock(ctx, filepath.Join(cacheDir(r.w.Repo.Location), "locks", name))
	if err != nil {
		unlockClone()
		return nil, err
	}
	return func() { unlockUser(); unlockClone() }, nil
}

var errNoUnits = errors.New(`the ` + "`units`" + ` command must succeed and print {"UNIT": [input globs]}`)

// AllUnits is what {units} stands for when a check of a known kind runs whole.
func AllUnits(c *policy.Check) string {
	switch c.Units.Kind {
	case "go":
		return "./..."
	case "cargo":
		return "--workspace"
	}
	return ""
}

// script returns the check's command with its placeholders filled in. It
// calls run for the output of a command that lists the units.
func script(c *policy.Check, reportPath string, run func(script string) ([]byte, error)) (string, error) {
	units := AllUnits(c)
	if c.Units.Run != "" && strings.Contains(c.Run, policy.UnitsPlaceholder) {
		out, err := run(c.Units.Run)
		if err != nil {
			return "", err
		}
		var listed map[string][]string
		if json.Unmarshal(out, &listed) != nil || len(listed) == 0 {
			return "", errNoUnits
		}
		units = shell.Join(slices.Sorted(maps.Keys(listed)))
	}
	return strings.NewReplacer(policy.UnitsPlaceholder, units, policy.ReportPlaceholder, shell.Quote(reportPath)).Replace(c.Run), nil
}

// A Terminal is where a command that runs in place reads and prints.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
}

// RunInPlace runs a check in the user's own work tree and environment, and
// records an observed receipt, which never supports a verdict.
func (r *Runner) RunInPlace(ctx context.Context, c *policy.Check, t Terminal) (Result, error) {
	snapshot, err := r.w.Repo.Snapshot(ctx)
	if err != nil {
		return Result{}, err
	}
	result := r.newResult(c, snapshot.Tree, event.Observed)
	unlock, err := r.exclude(ctx, c)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	reports, err := expectReports(c, r.w.Repo.Root, false)
	if err != nil {
		return Result{}, err
	}
	defer reports.close()

	run := sandbox.Command{Dir: filepath.Join(r.w.Repo.Root, c.Dir), Env: append(os.Environ(), "SURETY_RUN_ID="+result.RunID)}
	own := environment{vars: map[string]string{"HOME": r.env.vars["HOME"]}}
	for name, value := range c.Env {
		run.Env = append(run.Env, name+"="+strings.ReplaceAll(own.expand(value), policy.ReportPlaceholder, reports.path))
	}
	line, err := script(c, reports.path, func(lister string) ([]byte, error) {
		var out cappedBuffer
		list := run
		list.Args, list.Stdout, list.Stderr = shell.Args(lister), &out, t.Err
		_, err := sandbox.Run(ctx, list)
		return out.data.Bytes(), err
	})
	if err != nil {
		return Result{}, fmt.Errorf("check %s: %w", c.Name, err)
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(c.Timeout), errTimeout)
		defer cancel()
	}
	var out sharedBuffer
	shown, flush := readable(c, t.Out)
	run.Args, run.Stdin, run.Stdout, run.Stderr = shell.Args(line), t.In, io.MultiWriter(shown, &out), io.MultiWriter(t.Err, &out)
	var o outcome
	o.Result, err = sandbox.Run(ctx, run)
	if err = errors.Join(o.judge(err, c.Timeout), flush()); err != nil {
		return Result{}, err
	}
	o.output = out.data.Bytes()
	result.conclude(c, o, reports, r.toleratedBy(c))
	return result, r.record(&result, o.output, r.w.Repo.Root, r.w.Actor)
}
