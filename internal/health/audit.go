package health

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"surety/internal/event"
	"surety/internal/fail"
	"surety/internal/ledger"
	"surety/internal/policy"
	"surety/internal/request"
	"surety/internal/share"
	"surety/internal/sshkey"
	"surety/internal/workspace"
)

// An Audit is what a reading of the whole ledger found.
type Audit struct {
	ledger.Survey
	// Signed counts the signatures that are valid, and Withdrawn the bodies that a person erased.
	Signed    int `json:"signed"`
	Withdrawn int `json:"withdrawn"`
	// Remotes were looked at; Unreached says why others could not be.
	Remotes   []string `json:"remotes"`
	Unreached []string `json:"unreached"`
	Notes     []string `json:"notes"`
}

// found is an event in a chain.
type found struct {
	chain string
	event.Head
}

// CheckLedger reads every event, and sets the chains beside all that this clone
// knows them to have held. With remotes, it also asks each that it has synced with.
func CheckLedger(ctx context.Context, w *workspace.Workspace, remotes bool, progress func(string)) (*Audit, error) {
	a := &Audit{Remotes: []string{}, Unreached: []string{}, Notes: []string{}}
	places, witnesses := share.Visited(w)
	var blank []found
	var problems []ledger.Problem
	named := map[event.Digest]bool{}
	survey, err := w.Ledger.Check(witnesses, func(chain string, e event.Event) {
		if e.Data == nil {
			blank = append(blank, found{chain, e.Head()})
		} else if signed, err := checkSignature(e); err != nil {
			problems = append(problems, ledger.Problem{Harm: ledger.BadSignature, Chain: chain, Seq: e.Seq, Detail: fmt.Sprintf("the %s %s counts for nothing: %v", e.Type, event.Short(e.ID), err)})
			return
		} else if signed {
			a.Signed++
		}
		for _, h := range request.Withdraws(e) {
			named[h.ID] = true
		}
	})
	if err != nil {
		return nil, err
	}
	a.Survey = survey
	counts, lost := answered(ctx, w)
	a.Problems = slices.DeleteFunc(a.Problems, func(p ledger.Problem) bool {
		if p.Within(lost) {
			a.Notes = append(a.Notes, fmt.Sprintf("A person has accepted the loss of events %d to %d of %s.", p.Seq, p.Missing.Seq, p.Chain))
		}
		return p.Within(lost)
	})
	for _, e := range blank {
		if !named[e.ID] {
			problems = append(problems, ledger.Problem{Harm: ledger.Altered, Chain: e.chain, Seq: e.Seq, Detail: "its body was taken out, and nobody withdrew it"})
		} else {
			a.Withdrawn++
		}
	}
	for _, id := range slices.Sorted(maps.Keys(named)) {
		if counts != nil && !counts[id] {
			a.Notes = append(a.Notes, fmt.Sprintf("The withdrawal of %s does not count under the policy now in force, so clones that have its body keep it; `surety ledger withdraw %[1]s` renews it.", event.Short(id)))
		}
	}
	a.add(problems)
	for _, c := range a.Chains {
		if strings.Contains(c.Name, "-") {
			a.Notes = append(a.Notes, fmt.Sprintf("Two clones wrote as %s; the other branch is kept as %s.", ledger.WriterOf(c.Name), c.Name))
		}
	}
	if remotes {
		a.inspect(ctx, w, places, progress)
	}
	return a, ctx.Err()
}

// add takes in problems of events that are in their chains.
func (a *Audit) add(problems []ledger.Problem) {
	a.Problems, a.Events = append(a.Problems, problems...), a.Events-int64(len(problems))
	for _, p := range problems {
		for i, c := range a.Chains {
			if c.Name == p.Chain {
				a.Chains[i].Intact = min(c.Intact, p.Seq-1)
			}
		}
	}
}

func checkSignature(e event.Event) (signed bool, err error) {
	if answer, ok := event.As[event.Answer](e); ok && answer.Signature != "" {
		_, err = sshkey.Verify(answer.Signed(), answer.Signature)
		return true, err
	} else if seal, ok := event.As[event.Seal](e); ok {
		_, err = sshkey.Verify(seal.Signed(), seal.Signature)
		return true, err
	}
	return false, nil
}

// answered returns the withdrawals and losses that count, or nil if the ledger is
// in no state to say.
func answered(ctx context.Context, w *workspace.Workspace) (withdrawn map[event.Digest]bool, lost []event.Head) {
	p, err := policy.Load(ctx, w)
	if err != nil {
		return nil, nil
	}
	desk, withdrawn := request.NewDesk(w, p), map[event.Digest]bool{}
	heads, _ := desk.Withdrawn() // The ledger has just been read.
	for _, h := range heads {
		withdrawn[h.ID] = true
	}
	lost, _ = desk.Lost()
	return withdrawn, lost
}

func (a *Audit) inspect(ctx context.Context, w *workspace.Workspace, places []share.Place, progress func(string)) {
	for _, place := range places {
		if r, err := share.Sync(ctx, w, place, share.Options{Mode: share.Inspect, Progress: progress}); err != nil {
			a.Unreached = append(a.Unreached, err.Error())
		} else {
			a.Remotes, a.Problems = append(a.Remotes, place.String()), append(a.Problems, r.Problems...)
		}
	}
}

// AcceptLoss has a person accept that what the ledger misses is gone for good.
func AcceptLoss(ctx context.Context, w *workspace.Workspace, p *policy.Policy, reply request.Reply) ([]event.Head, error) {
	a, err := CheckLedger(ctx, w, true, nil)
	if err != nil {
		return nil, err
	}
	var heads []event.Head
	for _, problem := range a.Problems {
		if problem.Missing.Seq > 0 && !slices.Contains(heads, problem.Missing) {
			heads = append(heads, problem.Missing)
		}
	}
	if heads == nil {
		return nil, fail.Usagef("no event is missing")
	}
	_, err = request.NewDesk(w, p).AcceptLoss(ctx, heads, reply)
	return heads, err
}
