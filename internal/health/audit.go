package health

import (
	"context"
	"fmt"
	"strings"

	"surety/internal/event"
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
	counts := withdrawn(ctx, w)
	for _, e := range blank {
		if !named[e.ID] {
			problems = append(problems, ledger.Problem{Harm: ledger.Altered, Chain: e.chain, Seq: e.Seq, Detail: "its body was taken out, and nobody withdrew it"})
		} else if a.Withdrawn++; counts != nil && !counts[e.ID] {
			a.Notes = append(a.Notes, fmt.Sprintf("%s was withdrawn by someone whose answers do not count under the policy now in force.", event.Short(e.ID)))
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

// withdrawn is nil if the ledger is in no state to say which withdrawals count.
func withdrawn(ctx context.Context, w *workspace.Workspace) map[event.Digest]bool {
	p, err := policy.Load(ctx, w)
	if err != nil {
		return nil
	}
	heads, _ := request.NewDesk(w, p).Withdrawn() // It has just been read.
	counts := map[event.Digest]bool{}
	for _, h := range heads {
		counts[h.ID] = true
	}
	return counts
}

func (a *Audit) inspect(ctx context.Context, w *workspace.Workspace, places []share.Place, progress func(string)) {
	for _, place := range places {
		if r, err := share.Sync(ctx, w, place, share.Options{Mode: share.Inspect, Progress: progress}); err != nil {
			a.Unreached = append(a.Unreached, err.Error())
		} else {
			a.Remotes, a.Problems = append(a.Remotes, r.Remote), append(a.Problems, r.Problems...)
		}
	}
}
