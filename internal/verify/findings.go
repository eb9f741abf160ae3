package verify

import (
	"context"
	"slices"

	"surety/internal/event"
	"surety/internal/report"
)

// dropOldFindings passes a scanner whose findings are all the base's too.
func (j *judge) dropOldFindings(ctx context.Context, r *run) error {
	if err := j.runOnBase(ctx, []*run{r}); err != nil {
		return err
	}
	old, found := r.base.Statuses(), len(r.failures)
	r.failures = slices.DeleteFunc(r.failures, func(f Failure) bool { return old[f.Test] == report.Fail })
	if len(r.failures) == 0 {
		r.status, r.why = event.Pass, count(found, "finding")+", none of them new"
	}
	return nil
}
