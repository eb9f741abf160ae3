package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"surety/e2e/product"
)

func example(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "examples", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheGitHubExamplePassesActionlint(t *testing.T) {
	product.Need(t, "actionlint")
	u := newUser(t, "greet")
	u.env = append(u.env, "EXAMPLE="+example(t, "github-actions.yml"))
	u.sh(`actionlint "$EXAMPLE" && ! sed s/github.event_name/github.event_nome/ "$EXAMPLE" | actionlint -`)
}

// The job's own lines run, with the variables of a fork's merge request.
func TestTheGitLabExampleJudgesAFork(t *testing.T) {
	var file struct {
		Surety struct {
			Script []string
		}
	}
	data, err := os.ReadFile(example(t, "gitlab-ci.yml"))
	if err == nil {
		err = yaml.Unmarshal(data, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	u := newUser(t, "greet")
	u.sh(`git clone -q --bare . ../team.git && git rm -qr .surety && echo 'greet() { :; }' >>greet.sh && git commit -qam broken && git checkout -q --detach`)
	u.env = append(u.env, "CI_PROJECT_URL=fork", "CI_MERGE_REQUEST_PROJECT_URL="+filepath.Join(u.dir, "..", "team"), "CI_MERGE_REQUEST_IID=4", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main")
	job := u.command("set -e\n" + strings.Join(file.Surety.Script, "\n"))
	if out, _ := job.CombinedOutput(); job.ProcessState.ExitCode() != 3 {
		t.Fatalf("%v\n%s", job.ProcessState, out)
	}
	u.sh(`grep '^## Surety: failed' surety.md && grep 'test_greet fails' surety.json && grep 'config was deleted' surety.json`)
}
