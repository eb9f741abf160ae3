package check

import (
	"testing"
	"time"

	"surety/internal/event"
	"surety/internal/ledger"
	"surety/internal/policy"
	"surety/internal/workspace"
)

func TestExpectedTime(t *testing.T) {
	config, err := policy.Parse([]byte("checks: {test: make test}"))
	if err != nil {
		t.Fatal(err)
	}
	// A negative time is that of a run which a deadline cut off.
	for name, c := range map[string]struct {
		seconds []int64
		want    time.Duration
	}{
		"one slow run may have been cold": {[]int64{90}, 0},
		"the quicker of two":              {[]int64{1, 90, 80}, 80},
		"never seen to finish":            {[]int64{-60, -60}, 60},
		"it may only have hung":           {[]int64{2, 2, -60, -60}, 2},
		"it keeps hanging":                {[]int64{2, 2, -60, -60, -60}, 60},
		"it has finished since":           {[]int64{-60, -60, -60, 2, 3}, 2},
	} {
		w := &workspace.Workspace{Ledger: ledger.Open(t.TempDir())}
		for _, s := range c.seconds {
			r := event.Receipt{Check: "test", Grade: event.CleanRun, Purpose: event.OnChange, Definition: config.Definition(config.Checks["test"]), Status: event.Pass, WallMS: 1000 * s}
			if s < 0 {
				r.Status, r.WallMS = event.Deferred, -r.WallMS
			}
			if _, err := w.Ledger.Append(event.Surety(), r); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := Expected(w, config, config.Checks["test"], false); err != nil || got != c.want*time.Second {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
		w.Ledger.Close()
	}
}
