package share

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/ledger"
	"surety/internal/workspace"
)

// leastPrefix and leastSecret keep a slip from selecting half the ledger.
const leastPrefix, leastSecret = 6, 6

// Select returns the events whose ids begin with prefixes, and those whose body
// holds secret, if that is not "". It reads the whole ledger.
func Select(w *workspace.Workspace, prefixes []string, secret string) (events []event.Event, err error) {
	if secret != "" && len(secret) < leastSecret {
		return nil, fail.Usagef("give at least %d characters of the secret", leastSecret)
	}
	quoted, _ := json.Marshal(secret) // A string always marshals.
	matches := make([]int, len(prefixes))
	err = w.Ledger.Walk(ledger.Query{}, func(e event.Event) error {
		wanted := secret != "" && bytes.Contains(e.Data, quoted[1:len(quoted)-1])
		for i, prefix := range prefixes {
			if len(prefix) >= leastPrefix && strings.HasPrefix(string(e.ID), strings.ToLower(prefix)) {
				matches[i], wanted = matches[i]+1, true
			}
		}
		if wanted {
			events = append(events, e)
		}
		return nil
	})
	if i := slices.IndexFunc(matches, func(n int) bool { return n != 1 }); err == nil && i >= 0 {
		return nil, fail.Usagef("%q does not name one event; give at least %d digits of an id from `surety log`", prefixes[i], leastPrefix)
	} else if err == nil && len(events) == 0 {
		return nil, fail.Usagef("no event holds that text")
	}
	return events, err
}
