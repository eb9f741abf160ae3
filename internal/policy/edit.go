package policy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"surety/internal/detect"
	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/git"
	"surety/internal/workspace"
	"surety/internal/yamlfile"
)

// IsEdit reports whether work on top of tip that has the config c has changed
// the policy. An older branch that still has the config of its day has not.
func (p *Policy) IsEdit(ctx context.Context, w *workspace.Workspace, tip git.Commit, c *Config) (bool, error) {
	if c.Equal(p.Config) {
		return false, nil
	}
	var accepted git.Commit
	var err error
	switch {
	case p.WasApproved(c):
		accepted, err = p.Base(ctx, w, tip)
	case p.trunk != "" && tip.ID != "":
		accepted.Tree, err = meetTrunk(ctx, w.Repo, tip.ID)
	}
	if err != nil || accepted.Tree == "" {
		return true, err
	}
	data, err := w.Repo.ReadFile(ctx, accepted.Tree, Path)
	inherited, _ := Parse(data)
	// What the trunk has now is in force, unless it opts out or was overruled.
	current := p.trunk == digestOf(data) && !p.WasApproved(c)
	return data == nil || inherited == nil || !c.Equal(inherited) || current, err
}

// RefuseHidden returns an error for each check that calls a script or a recipe
// in the work tree fsys which hides its own failure.
func (c *Config) RefuseHidden(fsys fs.FS) error {
	var errs []error
	for _, check := range c.Sorted() {
		if why := check.Hides(fsys); why != "" {
			errs = append(errs, fmt.Errorf("%s: the check %s cannot fail: %s", Path, check.Name, why))
		}
	}
	if len(errs) == 0 {
		return nil
	}
	return fail.Usagef("%w", errors.Join(errs...))
}

// Hides says how what c calls hides a failure. A report shows it all the same.
func (c *Check) Hides(fsys fs.FS) string {
	if c.Report != "" {
		return ""
	}
	return detect.Hides(fsys, c.Dir, c.Run)
}

func digestOf(data []byte) event.Digest { return event.Sum([]byte(yamlfile.Text(data))) }
