// Package exchange writes the ledger in other tools' formats, and takes in
// their records as history. docs/exchange.md describes each format.
package exchange

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/ledger"
	"surety/internal/sshkey"
)

// A Format is a way to write events.
type Format string

// The formats.
const (
	JSONL  Format = "jsonl"
	InToto Format = "in-toto"
	OTLP   Format = "otlp"
)

// Options say what to export, and how.
type Options struct {
	Format Format
	Query  ledger.Query
	// Document asks for one JSON document in place of one value a line.
	Document bool
	// Key, if any, signs in-toto envelopes.
	Key *sshkey.Private
}

// A Tally says what an export came to.
type Tally struct {
	// Written counts events, envelopes or batches of spans.
	Written int
	// LeftOut counts the events that the format has a place for, but that are
	// withdrawn or malformed.
	LeftOut int
}

type exporter struct {
	Options
	ledger  *ledger.Ledger
	out     *stream
	leftOut int
}

// Export writes the events that o selects to out, holding few of them in memory.
// After an error a document is left unclosed, so that it cannot pass for whole;
// out is untouched if the tally says that nothing was written.
func Export(ctx context.Context, l *ledger.Ledger, out io.Writer, o Options) (Tally, error) {
	if o.Key != nil && o.Format != InToto {
		return Tally{}, fail.Usagef("only envelopes are signed; add --format in-toto, or leave out --key")
	}
	x := &exporter{Options: o, ledger: l, out: newStream(out, o.Document)}
	write := x.events
	switch o.Format {
	case InToto:
		write = x.envelopes
	case OTLP:
		write = x.traces
	}
	err := write(ctx)
	if err == nil {
		x.out.finish()
	}
	if flushErr := x.out.Flush(); !errors.Is(err, flushErr) {
		err = errors.Join(err, flushErr)
	}
	return Tally{x.out.count, x.leftOut}, err
}

// narrow keeps the query to the types that the format can hold.
func (x *exporter) narrow(held ...string) error {
	for _, name := range x.Query.Types {
		if !slices.Contains(held, name) {
			return fail.Usagef("%s has no place for %s events, only for %v; use --format jsonl", x.Format, name, held)
		}
	}
	if x.Query.Types == nil {
		x.Query.Types = held
	}
	return nil
}

func (x *exporter) walk(ctx context.Context, each func(event.Event) error) error {
	return x.ledger.Walk(x.Query, func(e event.Event) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return each(e)
	})
}

type flatEvent struct {
	ID event.Digest `json:"id"`
	event.Header
	Data json.RawMessage `json:"data"`
}

func (x *exporter) events(ctx context.Context) error {
	return x.walk(ctx, func(e event.Event) error { return x.out.put(flatEvent{e.ID, e.Header, e.Data}) })
}
