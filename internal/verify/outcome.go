package verify

import (
	"fmt"

	"surety/internal/event"
)

// facts are what the evidence showed, each as a sentence for people.
type facts struct {
	unfit          []string // the claim has no pointer that can be checked
	declared       []string // the builder gave up, or claimed nothing
	contradictions []string // the claim is false
	failures       []string // a check fails, or a person said no
	doubts         []string // something could not be found out
	holds          []string // a person must decide
	omissions      []string // a requirement is neither claimed nor proven
	shown          string   // what passed
}

func (f *facts) contradict(why string) { f.contradictions = append(f.contradictions, why) }
func (f *facts) fail(why string)       { f.failures = append(f.failures, why) }
func (f *facts) doubt(why string)      { f.doubts = append(f.doubts, why) }
func (f *facts) hold(why string)       { f.holds = append(f.holds, why) }

// outcome is the whole rule: the first kind of fact that there is decides, and
// work is verified only if there is none.
func (f facts) outcome() (event.Outcome, string) {
	for _, kind := range []struct {
		outcome event.Outcome
		reasons []string
	}{
		{event.RejectedAtIntake, f.unfit},
		{event.Blocked, f.declared},
		{event.Falsified, f.contradictions},
		{event.Failed, f.failures},
		{event.Inconclusive, f.doubts},
		{event.Held, f.holds},
		{event.VerifiedWithOmissions, f.omissions},
	} {
		switch n := len(kind.reasons); {
		case n == 1:
			return kind.outcome, kind.reasons[0]
		case n > 1:
			return kind.outcome, fmt.Sprintf("%s (and %d more)", kind.reasons[0], n-1)
		}
	}
	return event.Verified, f.shown
}
