package request

import (
	"context"
	"fmt"

	"surety/internal/event"
	"surety/internal/fail"
)

// Withdraws returns the events whose bodies e asks to erase, whether or not it counts.
func Withdraws(e event.Event) []event.Head {
	if a, ok := event.As[event.Answer](e); ok && a.Kind == event.AskWithdrawal && a.Approved {
		return event.SubjectOf[event.Withdrawal](a.Question).Events
	}
	return nil
}

// Withdrawn returns the events of the withdrawals that count. None can be taken back.
func (d *Desk) Withdrawn() (events []event.Head, err error) {
	rulings, err := d.rulings(event.KindKey(event.AskWithdrawal))
	for _, r := range rulings {
		events = append(events, Withdraws(r.Event)...)
	}
	return events, err
}

// Withdraw erases the bodies of events, on a person's word. Each clone does the
// same when it syncs.
func (d *Desk) Withdraw(ctx context.Context, events []event.Event, reply Reply) (Ruling, error) {
	var subject event.Withdrawal
	for _, e := range events {
		if why := whyItStays(e); why != "" {
			return Ruling{}, fail.Refusef("%s cannot be withdrawn: %s\nrevoke the secret, which has to be done in any case", event.Short(e.ID), why)
		}
		subject.Events = append(subject.Events, e.Head())
	}
	reply.Approve = true
	ruling, err := d.Answer(ctx, event.Request{Question: event.Ask(event.AskWithdrawal, subject)}, reply)
	if err != nil {
		return Ruling{}, err
	}
	if _, err := d.w.Ledger.Erase(subject.Events); err != nil {
		return Ruling{}, fmt.Errorf("the withdrawal is on record, and the next `surety sync` carries it out: %w", err)
	}
	return ruling, nil
}

func whyItStays(e event.Event) string {
	a, _ := event.As[event.Answer](e)
	switch {
	case e.Type == event.TypePolicy || a.Kind == event.AskPolicy && a.Approved:
		return "it is a link of the policy's chain, and without it an older policy, or none, would be in force"
	case a.Kind == event.AskWithdrawal:
		return "it is a withdrawal, and without it what it erased would come back"
	}
	return ""
}
