package shell

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// In these scripts, check is a program that fails.
var (
	masking = []string{
		"check | cat", "check 2>&1 | sort | tee out", "check |& tail -1", "check; pwd", "check >out\ncat out",
		"check || :", "check && echo y || echo n", "check &", "check & wait", "! check", "(check); true",
		"{ check; true; }", "(check | cat)", `echo "$(check)"`, "cat <(check)", "f() { local x=$(check); }; f",
		"if check; then exit 1; fi", "while check; do :; done", "for d in a b; do check; done; true",
		"check | cat; set -o pipefail", "(set -o pipefail); check | cat", "set -e; check | cat",
		"set -e; check && true; true", "set -e; set +e; check; true", "set -e; f() { check; true; }; f && true",
		"set -e; x=$(check; true)", "set -eo pipefail; sh -c 'check | cat'", "eval 'check || true'",
		"env A=1 check | cat", "time check | cat", "echo a | xargs check | cat", `find . -prune -exec check {} \;`,
		"trap 'exit 0' EXIT; check", "sh <<'END'\ncheck; true\nEND", "bash <<< 'check | cat'",
		`try() { "$@" || true; }; try check`, "C='check -v'; $C | cat", "check; true; exit $?",
		"check | cat; if [ $? -ne 0 ]; then exit 1; fi", "check; if [ -f x ]; then echo a; else echo b; fi",
		"if [ -d . ]; then check | cat; else exit 1; fi", `echo a | while read x; do check "$x" || true; done`,
		"check; exit 256", "check | cat; exit ${PIPESTATUS[1]}", "check; (exit 1); true", "set -o pipefail; ! check | cat",
	}
	honest = []string{
		"check", "check >out 2>&1;", "echo a | check", "pwd; check && pwd", "check || exit", "check || { echo no; false; }",
		"check & p=$!; pwd; wait $p", "check; s=$?; pwd; exit $s", "check | cat; exit ${PIPESTATUS[0]}",
		"set -euo pipefail; check | cat | cat; pwd", "set -o errexit; (check; pwd); pwd", "out=$(check) && echo $out",
		"check > >(cat)", "bash -o pipefail -c 'check | cat'", "sh -ec 'check; pwd'", "exec check; pwd",
		"trap pwd EXIT; check", "trap 's=$?; pwd; exit $s' EXIT; check", "trap 'pwd; exit' EXIT; check",
		"trap 'exit 0' EXIT; trap - EXIT; check", "trap 'exit 1' ERR; check; pwd", "find . -prune -exec check {} +",
		"echo a | xargs check", "f() { check || return; pwd; }; f", "if ! check; then exit 1; fi; pwd",
		"n=0; check || n=$((n+1)); exit $n", "n=0; check || ((n++)); exit $n", "check || bad=1; exit ${bad:-0}",
		"check || [ $? -eq 5 ]", "check; [[ $? == 0 ]]", "check; case $? in 0|5) ;; *) exit 1;; esac",
		"for i in 1 2 3; do check && exit 0; done; exit 1", "check || touch bad; test ! -f bad",
		"shopt -s inherit_errexit; set -e; x=$(check; true)", "true || check", "f() { check; }; pwd",
		`check & all="$all $!"; for p in $all; do wait $p || exit; done`,
	}
)

func named(name string) func([]string) bool {
	return func(args []string) bool { return args[0] == name }
}

func TestMasks(t *testing.T) {
	bash, noBash := exec.LookPath("bash")
	for want, scripts := range map[bool][]string{true: masking, false: honest} {
		for _, script := range scripts {
			if got, err := Masks(script, named("check")); got != want || err != nil {
				t.Errorf("Masks(%q) = %t, %v", script, got, err)
			}
			if noBash == nil && bashMasks(t, bash, script) != want {
				t.Errorf("bash disagrees with the table on %q", script)
			}
		}
	}
}

func bashMasks(t *testing.T, bash, script string) bool {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "check"), []byte("#!/bin/sh\n: >ran\nexit 3\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(bash, "-c", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
	_, err := cmd.CombinedOutput() // The pipe makes this wait for background jobs.
	_, notRun := os.Stat(filepath.Join(dir, "ran"))
	return err == nil && notRun == nil
}

func TestMasksOnSamples(t *testing.T) {
	samples, err := os.ReadFile("../../../shared/samples/masked-exit.jsonl")
	if err != nil {
		t.Log("no samples beside the checkout; TestMasks covers the same kinds")
	}
	for line := range bytes.Lines(samples) {
		var sample struct {
			Cmd    string
			Masked bool
		}
		if err := json.Unmarshal(line, &sample); err != nil {
			t.Fatal(err)
		}
		if got, err := Masks(sample.Cmd, named("V")); got != sample.Masked || err != nil {
			t.Errorf("Masks(%q) = %t, %v", sample.Cmd, got, err)
		}
	}
}

var accepted = []string{
	"", "true", "false", "echo ok", "exit 1", "sleep 300 & sleep 300", "(setsid sleep 300 &); sleep 300",
	`test -z "$(gofmt -l .)"`, `test -z "$(go vet ./... 2>&1)"`, "! grep -r TODO .", "git ls-files | xargs lint",
	"./server & sleep 1; curl -f localhost:1", "test -f m || { touch m; exit 1; }",
	"if [ -f x ]; then exit 0; else touch x; exit 1; fi", "if [ -f slow ]; then sleep 9; fi",
	"go test ./...; rc=$?; cleanup; exit $rc", "set -o pipefail; go test | tee log", "cd sub && go test {units}",
	"pytest --junitxml={report}", "trap 'pg_ctl stop' EXIT; pytest", "go version; pytest --version; go test",
	"go test || go test", "set -e\ngo vet\ngo test", "./run.sh | grep -q OK", "./gen >got; diff got want",
	"until pg_isready; do sleep 1; done; pytest", "while :; do sleep 1; done", "yes | head -c 99", "env | sort; echo ok",
	". ./checks.sh; echo done", "dropdb x || true; pytest", "cat /etc/passwd; echo x > /y",
	"f() { f; f; }; f; ./run.sh; true", "x=a; f() { x=$x$x; f; }; f", `f() { f "$@" "$@"; }; f a`,
	`x='eval $x'; eval $x`, "trap 'false; false' ERR; false", "()(a)",
	"make -k test", "make -Cinternal -j2 -Iinc test", "make -i clean && pytest", "make --include-dir=x lint",
}

func TestValidateAccepts(t *testing.T) {
	for _, script := range accepted {
		if err := Validate(script); err != nil {
			t.Errorf("Validate(%q): %v", script, err)
		}
	}
}

func TestValidateRefuses(t *testing.T) {
	for _, c := range []struct{ script, names, advises string }{
		{"go test {units} | tee log", "`go test {units}`", advicePipe},
		{"go vet ./...\ngo test ./...", "`go vet ./...`", adviceSequence},
		{"for m in a b; do (cd $m && go test); done", "`go test`", adviceSequence},
		{"npm ci && npm test || true", "`npm test`", adviceOr},
		{"./db & p=$!; pytest; kill $p", "`pytest`", adviceSequence},
		{"cargo test & ./other", "`cargo test`", adviceBackground},
		{"make -i test", "`make -i test`", adviceMake},
		{"make -ski", "`make -ski`", adviceMake},
		{"cd a && make check --ignore-errors && ./more", "`make check --ignore-errors`", adviceMake},
		{"! go test", "`go test`", adviceNot},
		{"./run.sh | tee log", "`./run.sh`", advicePipe},
		{"cd sub && ./run.sh || true", "`./run.sh`", adviceOr},
		{"./run.sh; echo done", "`./run.sh`", adviceSequence},
		{"./run.sh; exit 0", "`./run.sh`", adviceSequence},
		{"false || true", "`false`", adviceOr},
		{"test -f README || true", "`test -f README`", adviceOr},
		{"if ./run.sh; then echo ok; fi", "`./run.sh`", adviceCondition},
		{`echo "$(./run.sh "$X")"`, "`./run.sh \"$X\"`", adviceSubstitute},
		{`find . -exec ./lint {} \;`, "./lint", adviceFind},
		{"trap 'exit 0' EXIT; ./run.sh", "`./run.sh`", adviceTrap},
		{"true\ngo test 'x", "syntax error at line 2, column 9", "quote"},
		{"fi", "syntax error at line 1, column 1", "fi"},
	} {
		err := Validate(c.script)
		if err == nil || !strings.Contains(err.Error(), c.names) || !strings.Contains(err.Error(), c.advises) {
			t.Errorf("Validate(%q) = %v; want %s and %s", c.script, err, c.names, c.advises)
		}
	}
}

func FuzzValidate(f *testing.F) {
	for _, scripts := range [][]string{masking, honest, accepted} {
		for _, script := range scripts {
			f.Add(strings.ReplaceAll(script, "check", "pytest"))
		}
	}
	f.Fuzz(func(t *testing.T, script string) {
		Programs(script)
		masks, err := Masks(script, IsRunner)
		if refusal := Validate(script); (masks || err != nil) && refusal == nil {
			t.Errorf("accepted, though Masks = %t, %v", masks, err)
		}
	})
}
