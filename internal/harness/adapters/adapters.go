// Package adapters lists the harnesses that Surety can sit beside.
package adapters

import (
	"surety/internal/harness"
	"surety/internal/harness/claude"
)

// All returns every adapter.
func All() []harness.Adapter { return []harness.Adapter{claude.Adapter{}} }

// Find returns the adapter with the given name.
func Find(name string) (harness.Adapter, bool) {
	for _, a := range All() {
		if a.Name() == name {
			return a, true
		}
	}
	return nil, false
}
