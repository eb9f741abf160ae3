package shell

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestJoinSurvivesTheShell(t *testing.T) {
	words := []string{"plain", "", "a b", "it's", `"`, "$HOME", "`id`", "a\nb", "*", "~", "#x", "{a,b}", `\`, "é", "\xff", "a;b"}
	for _, args := range [][]string{{"sh", "-c", ""}, Args("")} {
		out, err := exec.Command(args[0], args[1], `printf '%s|' `+Join(words)).Output()
		if want := strings.Join(words, "|") + "|"; err != nil || string(out) != want {
			t.Errorf("%s read %q, %v; want %q", args[0], out, err, want)
		}
	}
	if got, want := Join([]string{"go", "-count=1", "./a/...", "x y"}), "go -count=1 ./a/... 'x y'"; got != want {
		t.Errorf("Join = %s, want %s", got, want)
	}
}

func TestArgsFallsBackToSh(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if got := Args("true"); !slices.Equal(got, []string{"sh", "-c", "true"}) {
		t.Errorf("Args = %q", got)
	}
}

func TestPrograms(t *testing.T) {
	for script, want := range map[string]string{
		"go vet ./... && go test {units}":                 "go",
		"A=1 env -u B C=2 timeout -s KILL 5 pytest -x":    "pytest",
		`cd sub && "./my tool" | xargs -n 1 lint`:         "cd,./my tool,lint",
		`test -z "$(gofmt -l .)"`:                         "test,gofmt",
		`bash -euo pipefail -c 'npm ci; node a.js'; sh x`: "npm,node,sh",
		`f() { cargo test; }; f; $CC a.c; "$D/x"`:         "cargo",
		"env":  "env",
		"if (": "",
	} {
		if got := strings.Join(Programs(script), ","); got != want {
			t.Errorf("Programs(%q) = %q, want %q", script, got, want)
		}
	}
}

func TestIsRunner(t *testing.T) {
	for want, lines := range map[bool]string{
		true: `go test ./...; go -C sub vet; go build; go tool staticcheck; .venv/bin/pytest -q; python3 -m pytest
			python -m unittest; python manage.py test; uv run --with x pytest; poetry run mypy .; npm test; npm t
			npm --prefix web run test:unit; npm run lint; pnpm -r test; yarn jest; pnpm exec tsc; npx -y vitest@3 run
			node --test; cargo +nightly test; cargo clippy; cargo fmt --check; make -C sub check; make clean test
			./mvnw -q verify; ./gradlew :app:test; eslint .; tsc; ruff check; golangci-lint run; env A=1 timeout 9 go test`,
		false: `go run .; go clean -testcache; go test -list .; npm ci; npm start; npm run dev; npm run test:watch
			npm install jest; yarn add jest; npm run lint:fix; npx playwright install; make; make clean; make test-db-up
			cargo run; mvn clean; gradle bootRun; python -m http.server; uv sync; node server.js; tsc --watch
			golangci-lint cache clean; pytest --version; ruff format; echo pytest; command -v pytest; npx; env`,
	} {
		for line := range strings.SplitSeq(strings.ReplaceAll(lines, "\n", ";"), ";") {
			if IsRunner(strings.Fields(line)) != want {
				t.Errorf("IsRunner(%s) = %t", strings.TrimSpace(line), !want)
			}
		}
	}
}
