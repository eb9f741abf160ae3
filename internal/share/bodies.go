package share

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"surety/internal/event"
	"surety/internal/ledger"
	"surety/internal/policy"
	"surety/internal/request"
)

// bodies is what a visit knows of events that have a body on one side only.
type bodies struct {
	onlyHere, onlyThere []met
	// blank are the events of onlyHere.
	blank map[event.Digest]bool
	// named are the events of any withdrawal; withdrawn those of one that counts.
	named     map[event.Digest]bool
	withdrawn []event.Head
	// asked are the events of the withdrawals in this clone, and checked those that
	// were before the remote was read.
	asked, checked []event.Head
	// lost are the losses that a person has accepted.
	lost []event.Head
	// leaked counts the withdrawn bodies that the remote still has.
	leaked int
}

// met is a line of a chain.
type met struct {
	*reading
	ledger.Line
}

func (b *bodies) noteWithdrawal(e event.Event) {
	for _, h := range request.Withdraws(e) {
		b.named[h.ID] = true
	}
}

func (v *visit) loadWithdrawals(ctx context.Context) error {
	if v.unreadable {
		return nil
	}
	answers, err := v.w.Ledger.Find(ledger.Query{Types: []string{event.TypeAnswer}, Key: event.KindKey(event.AskWithdrawal)})
	if err != nil {
		return err
	}
	v.asked = nil
	for _, e := range answers {
		v.noteWithdrawal(e)
		v.asked = append(v.asked, request.Withdraws(e)...)
	}
	// A policy that cannot be read stops no sync, and lets nothing be erased.
	p, loadErr := policy.Load(ctx, v.w)
	if errors.Is(loadErr, policy.ErrNotLocked) {
		p, loadErr = &policy.Policy{Config: &policy.Config{}}, nil
	}
	if loadErr == nil {
		desk := request.NewDesk(v.w, p)
		if v.withdrawn, err = desk.Withdrawn(); err == nil {
			v.lost, err = desk.Lost()
		}
	}
	return err
}

// unsettled returns the writers of withdrawn events that the remote may still have whole.
func (v *visit) unsettled(ctx context.Context) (map[string]bool, error) {
	err := v.loadWithdrawals(ctx)
	writers := map[string]bool{}
	for _, h := range v.asked {
		writers[h.Writer] = writers[h.Writer] || !slices.Contains(v.memory.Erased, h.ID)
	}
	v.checked = v.asked
	return writers, err
}

// settle decides each body that only one side has. A withdrawal that counts
// erases it on both. One that does not, as after a change of people, takes no body
// from this clone, and lets none stay there that is gone here. With none, the
// body was taken out behind everyone's back, and is put back.
func (v *visit) settle(ctx context.Context) (erased bool, err error) {
	if err := v.loadWithdrawals(ctx); err != nil {
		return false, err
	}
	for _, m := range v.onlyHere {
		if !v.named[m.ID] {
			m.report(ledger.Altered, m.Seq, "its body was taken out, and nobody withdrew it")
			m.staleFrom(m.Seq)
		}
	}
	var lacking []ledger.Line
	for _, m := range v.onlyThere {
		if v.named[m.ID] {
			if v.leaked++; v.opts.Mode == Inspect {
				m.report(ledger.Exposed, m.Seq, "it was withdrawn, and its body is still there")
			}
			m.staleFrom(m.Seq)
		} else {
			lacking = append(lacking, m.Line)
		}
	}
	if v.look {
		return false, nil
	}
	_, err = v.w.Ledger.Restore(lacking)
	n, eraseErr := v.w.Ledger.Erase(v.withdrawn)
	if n > 0 {
		v.memory.Erased = nil
	}
	return n > 0, cmp.Or(err, eraseErr)
}

// outgoing returns a line as it may leave this clone.
func (b *bodies) outgoing(line ledger.Line) ledger.Line {
	if line.Data != nil && (b.blank[line.ID] && b.named[line.ID] || slices.Contains(b.withdrawn, line.Head())) {
		line.Data, line.Raw = nil, append(event.Withdraw(line.Raw), '\n')
	}
	return line
}
