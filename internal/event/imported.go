package event

import (
	"encoding/json"
	"time"
)

// An Imported is a record of another tool. It is history: no verdict, answer or
// task is ever drawn from it.
type Imported struct {
	// Source names the tool's format.
	Source string `json:"source"`
	// Key identifies the record, so that it is imported once.
	Key Digest `json:"key"`
	// Kind, Subject and Time are the record's own.
	Kind    string          `json:"kind"`
	Subject string          `json:"subject"`
	Time    time.Time       `json:"time"`
	Record  json.RawMessage `json:"record"`
}

// Type implements Body.
func (Imported) Type() string { return TypeImported }

// Keys implements Body.
func (i Imported) Keys() []Key { return []Key{ImportKey(i.Key)} }
