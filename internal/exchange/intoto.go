package exchange

import (
	"cmp"
	"context"
	"encoding/hex"
	"slices"
	"time"

	"surety/internal/event"
	"surety/internal/ledger"
	"surety/internal/sshkey"
	"surety/internal/state"
)

const (
	statementType   = "https://in-toto.io/Statement/v1"
	testResultType  = "https://in-toto.io/attestation/test-result/v0.1"
	attestationType = "urn:surety:attestation:v1"
)

type statement struct {
	Type          string     `json:"_type"`
	Subject       []resource `json:"subject"`
	PredicateType string     `json:"predicateType"`
	Predicate     any        `json:"predicate"`
}

type resource struct {
	Name   string    `json:"name,omitempty"`
	Digest digestSet `json:"digest,omitzero"`
}

// Surety's own digests have names of their own, since no file hashes to them.
type digestSet struct {
	Tree       string       `json:"gitTree,omitempty"`
	Change     event.Digest `json:"suretyChange,omitempty"`
	Definition event.Digest `json:"suretyDefinition,omitempty"`
}

// An origin ties a statement to its event.
type origin struct {
	Event  event.Digest `json:"event"`
	Time   time.Time    `json:"time"`
	Actor  event.Actor  `json:"actor"`
	Writer string       `json:"writer"`
	// Local is true if the exporting clone wrote the event itself.
	Local bool `json:"local"`
}

type testResult struct {
	Result        string       `json:"result"`
	Configuration []resource   `json:"configuration"`
	FailedTests   []string     `json:"failedTests,omitempty"`
	Surety        receiptFacts `json:"surety"`
}

type receiptFacts struct {
	origin
	event.Receipt
	// SealedBy has the fingerprints of the keys whose valid seals cover the event.
	SealedBy []string `json:"sealed_by"`
}

type attestation struct {
	origin
	event.Attestation
	Decision  string        `json:"decision"`
	Words     string        `json:"words"`
	Signature *ownSignature `json:"signature,omitempty"`
}

// An ownSignature is a person's, with all that `ssh-keygen -Y verify` needs.
type ownSignature struct {
	Armoured string `json:"sshsig"`
	Message  string `json:"message"`
	Valid    bool   `json:"valid"`
	Key      string `json:"key,omitempty"`
}

func (x *exporter) envelopes(ctx context.Context) error {
	if err := x.narrow(event.TypeReceipt, event.TypeAnswer); err != nil {
		return err
	}
	local := map[string]bool{}
	return x.walk(ctx, func(e event.Event) error {
		if _, known := local[e.Writer]; !known {
			local[e.Writer] = x.ledger.Wrote(e)
		}
		s, err := x.statement(e, origin{e.ID, e.Time, e.Actor, e.Writer, local[e.Writer]})
		if s == nil || err != nil {
			return err
		}
		envelope, err := envelop(ctx, s, x.Key)
		if err != nil {
			return err
		}
		return x.out.put(envelope)
	})
}

// statement returns nil for an event that makes none.
func (x *exporter) statement(e event.Event, from origin) (*statement, error) {
	switch b := e.Body().(type) {
	case event.Receipt:
		if isHash(b.Tree) {
			keys, err := x.sealers(e.ID)
			check := resource{cmp.Or(b.Check, b.Command, "unnamed"), digestSet{Definition: b.Definition}}
			return &statement{statementType, []resource{{Digest: digestSet{Tree: b.Tree}}}, testResultType,
				testResult{resultOf(b), []resource{check}, b.Failed, receiptFacts{from, b, keys}}}, err
		}
	case event.Answer:
		if b.Kind != event.AskAttestation {
			return nil, nil
		}
		if about := event.SubjectOf[event.Attestation](b.Question); isHash(string(about.Change)) && e.Actor.Kind == event.ByPerson {
			return &statement{statementType, []resource{{about.Task, digestSet{Change: about.Change}}}, attestationType, attested(b, about, from)}, nil
		}
	}
	x.leftOut++
	return nil, nil
}

// resultOf has to hold for a reader who ignores Surety's own fields. A run that
// only probes another, such as the second try of a failure, is no plain pass.
func resultOf(r event.Receipt) string {
	plain := []event.Purpose{"", event.OnChange, event.OnBase, event.OnTurnStart, event.OnTrial}
	switch {
	case r.Status != event.Pass:
		return "FAILED"
	case r.Grade != event.CleanRun || !slices.Contains(plain, r.Purpose):
		return "WARNED"
	}
	return "PASSED"
}

func (x *exporter) sealers(id event.Digest) ([]string, error) {
	seals, err := x.ledger.Find(ledger.Query{Types: []string{event.TypeSeal}, Key: event.IDKey(id)})
	keys := []string{}
	for _, seal := range state.All[event.Seal](seals) {
		if sig, invalid := sshkey.Verify(seal.Body.Signed(), seal.Body.Signature); invalid == nil && slices.Contains(seal.Body.Events, id) {
			keys = append(keys, sig.Key.Fingerprint())
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), err
}

func attested(a event.Answer, about event.Attestation, from origin) attestation {
	p := attestation{origin: from, Attestation: about, Decision: decisionOf(a), Words: a.Words}
	if a.Signature != "" {
		p.Signature = &ownSignature{Armoured: a.Signature, Message: string(a.Signed())}
		if sig, err := sshkey.Verify(a.Signed(), a.Signature); err == nil {
			p.Signature.Valid, p.Signature.Key = true, sig.Key.Fingerprint()
		}
	}
	return p
}

func decisionOf(a event.Answer) string {
	if a.Approved {
		return "approve"
	}
	return "decline"
}

// isHash reports whether text is a SHA-1 or SHA-256 hash in hex.
func isHash(text string) bool {
	raw, err := hex.DecodeString(text)
	return err == nil && (len(raw) == 20 || len(raw) == 32)
}
