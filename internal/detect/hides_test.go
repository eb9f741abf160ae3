package detect

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestHides(t *testing.T) {
	for _, c := range []struct{ command, text, want string }{
		{"npm test", `"test":"node --test || true"`, "the \"test\" script of app/package.json exits 0 when `node --test` fails"},
		{"pnpm run test --ci", `"test":"tsc && yarn unit","unit":"jest; echo done"`, `"unit" script`},
		{"set -o pipefail; yarn test", `"test":"vitest | tee log"`, "`vitest`"},
		{"cd ../app && npm run lint", `"lint":"eslint . || exit 0"`, "`eslint .`"},
		{"npm test", `"test":"./run.sh || true"`, "`./run.sh`"},
		{"npm test", `"test":"jest"`, ""},
		{"npm test", `"pretest":"eslint src test || true","test":"tsc; jest","other":"jest || true"`, ""},
		{"npm test", `"test":"jest; rc=$?; rm -r out; exit $rc"`, ""},
		{"npm test", `"test":"jest || jest --onlyFailures"`, ""},
		{"npm test", `"test":"npm test && npm test && npm test"`, ""},
		{"make test", "test:\n\tpytest || true\n", "the \"test\" recipe of app/Makefile exits 0 when `pytest` fails"},
		{"make", "PY ?= python3\nall: unit\n\t./more\nunit:\n\t@-$(PY) -m pytest\n", `"unit" recipe`},
		{"make -C ../app -j 2 test", "test:\n\t$(MAKE) unit\nunit: ; -sh t.sh\n", "`sh t.sh`"},
		{"make test", ".IGNORE:\ntest:\n\tpytest\n", "`pytest`"},
		{"make test", "MAKEFLAGS += -i\ntest:\n\tpytest\n", "`pytest`"},
		{"make test", ".ONESHELL:\ntest:\n\tpytest\n\techo done\n", "`pytest`"},
		{"make test", "test:\n\t-docker stop db\n\t-go vet ./...\n\tgo test ./...\n\t-rm out\nother:\n\t-pytest\n", ""},
		{"make test", "SHELL := bash\n.SHELLFLAGS := -eu -o pipefail -c\ntest:\n\tpytest | tee log; echo done\n", ""},
		{"make test", "include common.mk\ntest:\n\tpytest | tee log\n", ""},
		{"make test", "test:\n\tpytest; rc=$$?; \\\n\trm out; exit $$rc\n", ""},
		{"make test", "test:\nifdef LAX\n\t-pytest\nelse\n\tpytest\nendif\n", ""},
		{"make test", "test: a.ok test\n\t-./notify\n", ""},
		{"make test LAX=", "LAX = -\ntest:\n\t$(LAX)pytest\n", ""},
	} {
		fsys := fstest.MapFS{"app/Makefile": {Data: []byte(c.text)}, "app/package.json": {Data: []byte(`{"scripts":{` + c.text + `}}`)}}
		if got := Hides(fsys, "app", c.command); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s with %q: got %q, want %q", c.command, c.text, got, c.want)
		}
	}
}

func FuzzHides(f *testing.F) {
	f.Add("make a", "A = $(A)$(A)\na: a $(A)\n\t-$(MAKE) a\n")
	f.Fuzz(func(_ *testing.T, command, text string) {
		Hides(fstest.MapFS{"Makefile": {Data: []byte(text)}}, "", command)
	})
}
