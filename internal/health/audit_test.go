package health

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"surety/internal/event"
	"surety/internal/ledger"
	"surety/internal/policy"
	"surety/internal/request"
	"surety/internal/sshkey"
	"surety/internal/testrepo"
	"surety/internal/workspace"
)

// must returns v. A panic names the caller's line, as Fatal would.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// small returns a ledger with a policy, a withdrawn claim and its withdrawal.
func small(t *testing.T) *workspace.Workspace {
	w := must(workspace.Open(t.Context(), testrepo.New(t).Dir))
	t.Cleanup(w.Ledger.Close)
	if err := policy.Lock(t.Context(), w, []byte("checks: {}")); err != nil {
		t.Fatal(err)
	}
	secret := must(w.Ledger.Append(w.Actor, event.Claim{Blocked: "swordfish"}))
	must(request.NewDesk(w, must(policy.Load(t.Context(), w))).Withdraw(t.Context(), []event.Event{secret}, request.Reply{Words: "oops"}))
	return w
}

func TestEveryChangedByteIsFound(t *testing.T) {
	soak := os.Getenv("SURETY_SOAK") != "" // The repository clears the environment.
	w := small(t)
	if a := must(CheckLedger(t.Context(), w, false, nil)); len(a.Problems) > 0 || a.Events != 3 || a.Withdrawn != 1 {
		t.Fatalf("before any change: %+v", a)
	}
	file := must(filepath.Glob(filepath.Join(w.Repo.Home(), "ledger", "*")))[0]
	whole, f := must(os.ReadFile(file)), must(os.OpenFile(file, os.O_WRONLY, 0))
	defer func() { _ = f.Close() }()
	for i, was := range whole {
		// A NUL and a newline are what a crash and a frame are told by.
		values := []byte{was ^ 1, was ^ 0x20, 0, '\n'}
		for v := 0; soak && v < 256; v++ {
			values = append(values, byte(v))
		}
		line := int64(1 + bytes.Count(whole[:i], []byte("\n")))
		for _, value := range values {
			must(f.WriteAt([]byte{value}, int64(i)))
			if found := must(w.Ledger.Check(nil, nil)).Problems; value != was && (len(found) != 1 || found[0].Seq != line) {
				t.Fatalf("byte %d, in line %d, changed to %#x: %v", i, line, value, found)
			}
		}
		must(f.WriteAt([]byte{was}, int64(i)))
	}
}

func TestABadSignatureIsNamed(t *testing.T) {
	w := small(t)
	file, _ := testrepo.SSHKey(t, "ed25519")
	key := must(sshkey.ParsePrivate(must(os.ReadFile(file))))
	answer, seal := event.Answer{Question: event.Ask(event.AskHold, event.Hold{}), Words: "no"}, event.Seal{Events: []event.Digest{"a"}}
	answer.Signature, seal.Signature = must(key.Sign(answer.Signed())), must(key.Sign(seal.Signed()))
	flipped, widened := answer, seal
	flipped.Approved, widened.Events = true, []event.Digest{"a", "b"}
	for _, body := range []event.Body{answer, seal, flipped, widened} {
		must(w.Ledger.Append(w.Actor, body))
	}
	a := must(CheckLedger(t.Context(), w, false, nil))
	if a.Signed != 2 || len(a.Problems) != 2 || a.Problems[0].Harm != ledger.BadSignature || a.Problems[0].Seq != 6 || a.Chains[0].Intact != 5 {
		t.Errorf("%+v", a)
	}
}

func TestTheFirstFormatPassesTheCheck(t *testing.T) {
	w := must(workspace.Open(t.Context(), testrepo.New(t).Dir))
	defer w.Ledger.Close()
	if err := os.CopyFS(w.Repo.Home(), os.DirFS("../ledger/testdata/v1")); err != nil {
		t.Fatal(err)
	}
	if a := must(CheckLedger(t.Context(), w, false, nil)); len(a.Problems) > 0 || a.Signed < 2 || a.Withdrawn != 1 {
		t.Errorf("%+v", a)
	}
}
