package onboard

import (
	"strings"
	"testing"
	"time"

	"surety/internal/detect"
	"surety/internal/event"
	"surety/internal/policy"
	"surety/internal/testrepo"
	"surety/internal/workspace"
)

func TestATrialMendsTheDraft(t *testing.T) {
	repo := testrepo.New(t)
	repo.Write("README.md", "x")
	repo.Commit("first")
	w, err := workspace.Open(t.Context(), repo.Dir)
	if err != nil {
		t.Fatal(err)
	}
	d := newDraft(detect.Findings{Projects: []detect.Project{{Checks: []detect.Check{
		{Name: "slow", Run: "sleep 1.5"},
		{Name: "lint", Run: "test -e missing", Channel: "quality"},
		{Name: "broken", Run: "test -e missing"},
		{Name: "unreported", Run: "test -e {report}", Report: "junit:{report}", Plain: &detect.Check{Run: "test -d ."}},
		{Name: "empty", Run: "sh -c 'echo 1..0'; test -d .", Report: "tap", Plain: &detect.Check{Run: "test -d ."}},
	}}}})
	trial := newTrial(w, Options{Trial: time.Minute})
	trial.slow = 1500 * time.Millisecond
	if err := trial.refine(t.Context(), d); err != nil {
		t.Fatal(err)
	}
	config, err := policy.Parse([]byte(d.text()))
	if err != nil {
		t.Fatal(err)
	}
	c := config.Checks
	if c["slow"].Stage != event.AtClaim || c["lint"] != nil || c["broken"] == nil || c["unreported"].Report != "" || c["empty"].Report != "tap" {
		t.Errorf("got\n%s", d.text())
	}
	if notes := strings.Join(d.notes(), "\n"); !strings.Contains(notes, "slow is slow") || !strings.Contains(notes, "lint does not pass") {
		t.Errorf("the user is told:\n%s", notes)
	}
}

func TestADraftSaysWhatWasDetected(t *testing.T) {
	const awkward = `a: "b" #c [d] 'é'`
	step := detect.Step{Run: "echo " + awkward, Inputs: []string{"**/*.{a,b}"}, Env: map[string]string{"NO": awkward}}
	d := newDraft(detect.Findings{Carry: []string{".env"}, Projects: []detect.Project{
		{Dir: "my app", Setup: []detect.Step{step}, Checks: []detect.Check{{Name: "true", Run: "{units} test", Dir: "my app", Units: "go"}}},
		{Checks: []detect.Check{{Name: "other", Run: "make test"}}},
	}})
	config, err := policy.Parse([]byte(d.text()))
	if err != nil {
		t.Fatalf("%v\n%s", err, d.text())
	}
	c := config.Checks["true"]
	if got := c.Setup[0]; c.Dir != "my app" || got.Run != step.Run || got.Dir != "" || got.Env["NO"] != awkward || got.Inputs[0] != step.Inputs[0] {
		t.Errorf("got\n%s", d.text())
	}
	if len(config.Steps(config.Checks["other"])) > 0 || len(config.Carry) > 0 {
		t.Errorf("another project's setup, or a file that was only suggested, is in force:\n%s", d.text())
	}
}
