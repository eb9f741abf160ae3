package check

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"surety/internal/disk"
	"surety/internal/event"
	"surety/internal/git"
	"surety/internal/policy"
)

// A site is a checkout that is ready for checks.
type site struct {
	*git.Checkout
	dir       string
	entries   []git.Entry
	keyFiles  []string
	fresh     bool
	setupTime time.Duration
	// ran maps each step that had its turn to its failure, or to nil.
	ran map[event.Digest]*outcome
}

// setupFailure returns the first failure among steps, or nil.
func (s *site) setupFailure(steps []policy.Step) *outcome {
	for _, step := range steps {
		if failure := s.ran[step.Digest()]; failure != nil {
			return failure
		}
	}
	return nil
}

// prepare checks the job's tree out, takes away all that is not in it but what
// setup keeps, adds the carried files, and runs the setup that is due.
func (r *Runner) prepare(ctx context.Context, job Job) (*site, error) {
	var err error
	if r.slot == nil {
		if r.slot, err = takeSlot(r.w.Repo.Location); err != nil {
			return nil, err
		}
	}
	s := &site{dir: r.slot.dir, fresh: job.Fresh || r.slot.isEmpty(), ran: map[event.Digest]*outcome{}}
	if s.entries, err = r.Entries(ctx, job.Tree); err != nil {
		return nil, err
	}
	if s.keyFiles, err = r.w.KeyFiles(ctx); err != nil {
		return nil, err
	}
	inputs := r.stepInputs(ctx, s.entries)
	r.say("checking out %s", event.Short(job.Tree))
	current, err := r.checkOut(ctx, s, job.Tree, inputs)
	if err != nil && !s.fresh && ctx.Err() == nil {
		s.fresh = true // Whatever an earlier check did to the folder, an empty one works.
		current, err = r.checkOut(ctx, s, job.Tree, inputs)
	}
	if err != nil {
		return nil, err
	}
	if err := r.carried.write(s); err != nil {
		return nil, err
	}
	start := time.Now()
	for _, c := range job.Checks {
		if err := r.setUp(ctx, s, r.config.Steps(c), inputs, current); err != nil {
			return nil, err
		}
	}
	s.setupTime = time.Since(start)
	return s, nil
}

// stepInputs maps the digest of each step in the config to that of all that
// the step depends on, earlier steps included.
func (r *Runner) stepInputs(ctx context.Context, entries []git.Entry) map[event.Digest]event.Digest {
	inputs := map[event.Digest]event.Digest{}
	for _, c := range r.config.Sorted() {
		var before event.Digest
		for _, step := range r.config.Steps(c) {
			id := step.Digest()
			if _, known := inputs[id]; !known {
				files := digestFiles(entries, func(name string) bool { return step.Inputs.MatchIn(step.Dir, name) })
				inputs[id] = event.SumOf(string(before), string(id), string(files), string(r.carried.digest()), r.env.toolchain(ctx, step.Run, step.Env, entries).stamped())
			}
			before = inputs[id]
		}
	}
	return inputs
}

// checkOut returns the stamps of the steps whose work is still good.
func (r *Runner) checkOut(ctx context.Context, s *site, tree string, inputs map[event.Digest]event.Digest) (stamps, error) {
	if s.fresh {
		if err := r.slot.wipe(); err != nil {
			return nil, err
		}
	}
	current := r.slot.stamps()
	maps.DeleteFunc(current, func(step event.Digest, st stamp) bool { return inputs[step] != st.Inputs })
	// A stamp is saved as gone before its files go, so an interruption costs only time.
	err := r.slot.saveStamps(current)
	if err != nil {
		return nil, err
	}
	if s.Checkout, err = r.w.Repo.Checkout(ctx, tree, s.dir, r.slot.index()); err != nil {
		return nil, err
	}
	strays, err := s.Strays(ctx, current.keeps)
	for _, name := range strays {
		err = errors.Join(err, disk.RemoveAll(filepath.Join(s.dir, name)))
	}
	return current, err
}

// setUp runs those of steps that are due, up to the first that fails.
func (r *Runner) setUp(ctx context.Context, s *site, steps []policy.Step, inputs map[event.Digest]event.Digest, current stamps) error {
	for _, step := range steps {
		id := step.Digest()
		if failure, ran := s.ran[id]; failure != nil {
			return nil
		} else if st, done := current[id]; ran || done && !st.Repeat {
			continue
		}
		// Where the step's folder is missing, as on an older tree, its checks say so.
		if _, err := os.Stat(filepath.Join(s.dir, step.Dir)); err != nil {
			continue
		}
		delete(current, id)
		if err := r.slot.saveStamps(current); err != nil {
			return err
		}
		current[id] = stamp{Inputs: inputs[id], Dir: step.Dir, Keep: step.Keep}
		failure, leftMore, err := r.runStep(ctx, s, step, current)
		if s.ran[id] = failure; err != nil || failure != nil {
			delete(current, id)
			return err
		}
		current[id] = stamp{inputs[id], step.Dir, step.Keep, leftMore || len(step.Inputs) == 0}
		if err := r.slot.saveStamps(current); err != nil {
			return err
		}
	}
	return nil
}

// runStep also reports whether the step changed what is not kept. Skipping
// such a step next time would give the checks another checkout.
func (r *Runner) runStep(ctx context.Context, s *site, step policy.Step, current stamps) (failure *outcome, leftMore bool, err error) {
	before, err := s.unkept(ctx, current)
	if err != nil {
		return nil, false, err
	}
	r.say("setup: %s", step.Run)
	o, err := r.launch(ctx, s, command{
		script: step.Run, dir: step.Dir, env: step.Env, timeout: step.Timeout,
		writable: step.Writable, readable: step.Readable, network: true,
	})
	if err != nil {
		return nil, false, err
	}
	if o.status != event.Pass {
		o.blameSetup(step)
		return &o, false, nil
	}
	after, err := s.unkept(ctx, current)
	return nil, !slices.Equal(before, after), err
}

// unkept lists, with their stamps, the files that the next cleaning would undo.
func (s *site) unkept(ctx context.Context, current stamps) ([]string, error) {
	strays, err := s.Strays(ctx, current.keeps)
	if err != nil {
		return nil, err
	}
	modified, err := s.Modified(ctx)
	var found []string
	for _, name := range append(strays, modified...) {
		found = append(found, name)
		err = errors.Join(err, filepath.WalkDir(filepath.Join(s.dir, name), func(_ string, d os.DirEntry, _ error) error {
			if d != nil {
				if info, err := d.Info(); err == nil {
					found = append(found, disk.Stamp(info))
				}
			}
			return nil
		}))
	}
	return found, err
}
