// Package fail marks the errors that are answers rather than faults, so that
// every door can tell them apart.
package fail

import (
	"errors"
	"fmt"
)

// A Kind is why something could not be done.
type Kind int

// The kinds of error.
const (
	Fault   Kind = iota // the system let us down
	Usage               // the command or a file of the user's is wrong
	Refusal             // the rules say no
)

type marked struct {
	error
	kind Kind
}

func (m marked) Unwrap() error { return m.error }

// Usagef returns an error of the kind Usage.
func Usagef(format string, args ...any) error { return marked{fmt.Errorf(format, args...), Usage} }

// Refusef returns an error of the kind Refusal.
func Refusef(format string, args ...any) error { return marked{fmt.Errorf(format, args...), Refusal} }

// KindOf returns the kind that err was marked with, or Fault.
func KindOf(err error) Kind {
	m, _ := errors.AsType[marked](err)
	return m.kind
}
