package state

import "fmt"

// Open says why nothing more can be done on the task, if it is closed.
func (t *Task) Open() error {
	if t.Closure == nil {
		return nil
	}
	return fmt.Errorf("%s is closed (%s); record further work with `surety task new`", t.ID, t.Closure.Body.Decision)
}
