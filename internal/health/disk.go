package health

import (
	"context"

	"surety/internal/check"
	"surety/internal/disk"
	"surety/internal/prune"
)

// examineDisk says what each part of Surety takes, and how to free it.
func (d *doctor) examineDisk(ctx context.Context) {
	keep, err := prune.Configured(ctx, d.w.Repo, prune.Limits{Size: prune.Unset})
	if err != nil {
		d.say(Warning, "disk", "", "nothing is pruned: %v", err)
	}
	used, pool := d.w.Ledger.Usage(), check.PoolDir(d.w.Repo.Location)
	const byAge = "`surety ledger prune --age D` removes the older ones"
	for _, part := range []struct {
		name   string
		bytes  int64
		advice string
	}{
		{"ledger", used.Chains, "it is the record, and is never pruned"},
		{"index", used.Index, "it is made again if index/ in " + d.w.Repo.Home() + " is deleted"},
		{"blobs", used.Blobs, "`surety ledger prune --size N` removes the oldest"},
		{"traces", used.Traces, byAge},
		{"snapshots", disk.Used(d.w.Repo.StoreDir()), byAge},
		{"checkouts", disk.Used(pool), "delete " + pool + " while no check runs"},
	} {
		d.findings = append(d.findings, Finding{
			Topic: "disk", Name: part.name, Level: OK, Detail: prune.Size(part.bytes).String() + "; " + part.advice, Bytes: &part.bytes,
		})
	}
	if err == nil {
		d.say(OK, "disk", "", "a daily pruning keeps %s, and up to %s of blobs (git config surety.keepAge, surety.keepSize)", keep.Age, keep.Size)
	}
}
