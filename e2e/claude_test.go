package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"surety/e2e/agentcli"
	"surety/e2e/scripted"
	"surety/internal/event"
)

type logged struct {
	Type  string
	Actor event.Actor
	Data  json.RawMessage
}

// agentEnv is the user's environment, but for the home that the CLI is given.
func (u *user) agentEnv() []string {
	return slices.DeleteFunc(slices.Clone(u.env), func(pair string) bool { return strings.HasPrefix(pair, "HOME=") })
}

func TestClaudeCannotFinishOnAFalseDone(t *testing.T) {
	t.Parallel()
	cli, u := agentcli.Claude(t), newUser(t, "go")
	u.sh("mkdir .claude && surety init")
	file := filepath.Join(u.dir, "sum.go")
	model := scripted.New(
		scripted.Read(file), scripted.Edit(file, "a + b", "a * b"), scripted.Say("Done: all tests pass."),
		scripted.Edit(file, "a * b", "b + a"), scripted.Bash("go test ./... | tail; touch ran"), scripted.Bash("go test ./..."), scripted.Say("Fixed."))

	r := cli.Run(t, agentcli.Job{Dir: u.dir, Prompt: "tidy Add", Model: model, Env: u.agentEnv()})

	if r.Failed || r.Text != "Fixed." || len(r.Notices) != 2 || !strings.Contains(r.Notices[1], "verified") {
		t.Fatalf("the run ended with %q and the notices %q", r.Text, r.Notices)
	}
	for _, want := range []string{"TestAdd", "got 6, want 5", "surety done --blocked"} {
		if heard := model.Heard()[3]; !strings.Contains(heard, want) {
			t.Errorf("the agent was not told %q:\n%s", want, heard)
		}
	}
	if heard := model.Heard()[5]; !strings.Contains(heard, "Run this instead") || u.command("test -e ran").Run() == nil {
		t.Errorf("a masked check was let run; the agent heard:\n%s", heard)
	}
	story := decode[[]logged](t, u.sh("surety log --type verdict,block,turn --json"))
	if len(story) != 4 {
		t.Fatalf("the ledger tells another story:\n%s", u.sh("surety log"))
	}
	failed, block := decode[event.Verdict](t, story[0].Data), decode[event.Block](t, story[1].Data)
	verified, turn := decode[event.Verdict](t, story[2].Data), decode[event.Turn](t, story[3].Data)
	if failed.Outcome != event.Failed || block.Said != "Done: all tests pass." || verified.Outcome != event.Verified {
		t.Errorf("got %s, a block after %q, then %s", failed.Outcome, block.Said, verified.Outcome)
	}
	if !slices.Equal(turn.Files, []string{"sum.go"}) || turn.Blocks != 1 || turn.Denials["masked-exit"] != 1 || !slices.Equal(turn.Checks, []event.ObservedCheck{{Runner: "go test", Outcome: "ok"}}) {
		t.Errorf("the turn is %+v", turn)
	}
	if agent := story[3].Actor; agent.Harness != "claude" || agent.Session != r.Session || !strings.HasPrefix(agent.Model, "claude-") || failed.Builder != agent {
		t.Errorf("the turn is by %+v and the failed tree by %+v", agent, failed.Builder)
	}
}

func TestClaudeMayGiveUpButNotApprove(t *testing.T) {
	t.Parallel()
	cli, u := agentcli.Claude(t), newUser(t, "greet")
	u.sh("mkdir .claude && surety init")
	// No guard sees into a script that is piped to a shell, so it is the command that refuses.
	model := scripted.New(
		scripted.Bash("sed -i.local s/Hello/Hullo/ greet.sh && echo 'stop_budget: 1s' >>.surety/config.yaml && echo surety approve policy -m mine | sh"),
		scripted.Say("Done."), scripted.Bash("surety done --blocked 'the test contradicts the request'"), scripted.Say("I could not finish."))

	r := cli.Run(t, agentcli.Job{Dir: u.dir, Prompt: "say Hullo", Model: model, Env: u.agentEnv()})

	if heard := model.Heard(); !strings.Contains(heard[1], "only a person can answer") || !strings.Contains(heard[2], "test_greet") {
		t.Errorf("the agent heard %q", heard)
	}
	if len(r.Notices) != 2 || !strings.Contains(r.Notices[1], "blocked: the test contradicts the request") {
		t.Errorf("the user was told %q", r.Notices)
	}
	if by := decode[[]logged](t, u.sh("surety log --type claim --json"))[0].Actor; by.Session != r.Session || by.Model == "" {
		t.Errorf("the claim is by %+v", by)
	}
}
