package exchange

import (
	"context"
	"slices"

	"surety/internal/event"
	"surety/internal/ledger"
)

// importBatch is how many records are appended under one hold of the ledger's
// lock, for which hooks wait.
const importBatch = 250

// An Intake says what an import came to.
type Intake struct {
	Records int `json:"records"`
	// Added counts those that the ledger lacked, and Known the rest.
	Added  int  `json:"added"`
	Known  int  `json:"known"`
	DryRun bool `json:"dry_run"`
}

// Import appends, in order, the records that the ledger lacks. Any number of
// processes may import the same ones at once, and each is added once. An import
// that is cut short leaves the first few, and the next adds the rest.
func Import(ctx context.Context, l *ledger.Ledger, actor event.Actor, records []event.Imported, dryRun bool) (Intake, error) {
	in := Intake{Records: len(records), DryRun: dryRun}
	for batch := range slices.Chunk(records, importBatch) {
		var drafts []ledger.Draft
		decide := func() (_ []ledger.Draft, err error) {
			drafts, err = lacking(l, actor, batch)
			return drafts, err
		}
		err := ctx.Err()
		if err == nil && dryRun {
			_, err = decide()
		} else if err == nil {
			_, err = l.Update(decide)
		}
		if err != nil {
			return in, err
		}
		in.Added, in.Known = in.Added+len(drafts), in.Known+len(batch)-len(drafts)
	}
	return in, nil
}

func lacking(l *ledger.Ledger, actor event.Actor, records []event.Imported) (drafts []ledger.Draft, err error) {
	for _, r := range records {
		found, err := l.Find(ledger.Query{Types: []string{event.TypeImported}, Key: event.ImportKey(r.Key), Last: 1})
		if err != nil {
			return nil, err
		} else if len(found) == 0 {
			drafts = append(drafts, ledger.Draft{Actor: actor, Body: r})
		}
	}
	return drafts, nil
}
