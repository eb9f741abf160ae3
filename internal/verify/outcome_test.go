package verify

import (
	"testing"

	"surety/internal/event"
)

func TestTheFirstKindOfFactDecides(t *testing.T) {
	order := []event.Outcome{
		event.RejectedAtIntake, event.Blocked, event.Falsified, event.Failed, event.Inconclusive, event.Held, event.VerifiedWithOmissions,
	}
	for set := range 1 << len(order) {
		var f facts
		kinds := []*[]string{&f.unfit, &f.declared, &f.contradictions, &f.failures, &f.doubts, &f.holds, &f.omissions}
		want, reason := event.Verified, ""
		for i := len(order) - 1; i >= 0; i-- {
			if set&(1<<i) != 0 {
				want, reason = order[i], string(order[i])
				*kinds[i] = []string{reason}
			}
		}
		if got, why := f.outcome(); got != want || why != reason {
			t.Errorf("%+v gives %s (%s), want %s", f, got, why, want)
		}
	}
}
