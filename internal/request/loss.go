package request

import (
	"context"

	"surety/internal/event"
)

// Lost returns the heads up to which a person has accepted that events are gone.
func (d *Desk) Lost() (heads []event.Head, err error) {
	rulings, err := d.rulings(event.KindKey(event.AskLoss))
	for _, r := range rulings {
		if r.Approved {
			heads = append(heads, event.SubjectOf[event.Loss](r.Question).Events...)
		}
	}
	return heads, err
}

// AcceptLoss records that nobody is expected to have the events up to heads. Any
// that turn up after all are taken in as usual.
func (d *Desk) AcceptLoss(ctx context.Context, heads []event.Head, reply Reply) (Ruling, error) {
	reply.Approve = true
	return d.Answer(ctx, event.Request{Question: event.Ask(event.AskLoss, event.Loss{Events: heads})}, reply)
}
