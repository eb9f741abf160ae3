package report

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

func parse(t *testing.T, f Format, text string) []Case {
	t.Helper()
	cases, err := Parse(f, strings.NewReader(text), "/repo")
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// expect compares cases with lines of the form "status ID" or "status ID = detail",
// where detail is a part of the case's own.
func expect(t *testing.T, cases []Case, want ...string) {
	t.Helper()
	var got []string
	for i, c := range cases {
		line := string(c.Status)
		if c.Broken {
			line = "broken"
		} else if c.Flaky {
			line = "flaky"
		}
		line += " " + c.ID()
		if i < len(want) {
			if _, part, ok := strings.Cut(want[i], " = "); ok && strings.Contains(c.Detail, part) {
				line += " = " + part
			} else if ok {
				line += " = " + c.Detail
			}
		}
		for _, noise := range []string{"/repo", "node:internal", "(node_modules", "/rustc/", "testing.go", "\x1b"} {
			if strings.Contains(c.Detail, noise) {
				t.Errorf("%s has %q in its detail:\n%s", c.ID(), noise, c.Detail)
			}
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// The files in testdata are the output of real runners on small suites in /repo.
var recorded = []struct {
	file   string
	format Format
	want   []string
}{
	{"go.jsonl", GoJSON, []string{
		"fail shop/boom TestFirst", "fail shop/boom TestFirst/nil = length 0\n  boom/boom.go:2 in boom.First",
		"pass shop/cart TestOK", "fail shop/cart TestTotal", "pass shop/cart TestTotal/one",
		"fail shop/cart TestTotal/two_items = cart_test.go:6: got 3, want 4",
		"skip shop/cart TestLater", "skip shop/cart TestLater/a",
		"broken shop/nobuild [did not build] = a_test.go:3:27: undefined: missing",
		"fail shop/quit TestQuit = never finished", "broken shop/setup [failed outside its tests] = no database",
		"fail shop/slow TestSlow = slow/a_test.go:3",
	}},
	{"node.tap", TAP, []string{
		"pass cart > adds # items", "fail cart > total > sums = +   n: 3", "skip cart > later", "skip cart > some day",
		"pass parent", "pass parent > child", "broken b.test.js [did not load] = Cannot find module './missing'",
	}},
	{"mocha.tap", TAP, []string{
		"pass cart adds", "pass cart adds (repeat 2)", "fail cart sums = 3 !== 4", "skip cart later",
		`broken db "before all" hook for "reads" = no database`,
	}},
	{"ava.tap", TAP, []string{
		"skip a › later", "pass a › adds", "fail a › sums = + 4", "broken Error: Cannot find module './missing'",
		"broken a/b.js exited with a non-zero exit code: 1",
	}},
	{"tape.tap", TAP, []string{"pass adds", "fail sums = expected: 4\nactual: 3"}},
	{"pytest.xml", JUnit, []string{
		"broken tests.test_b [did not load] = No module named 'missing'", "fail tests.test_a.TestCart test_total = assert 3 == 4",
		"pass tests.test_a test_n[a::b]", "skip tests.test_a test_later", "fail tests.test_a test_db = still open",
	}},
	{"vitest.xml", JUnit, []string{
		"pass v/a.test.js cart > adds", "pass v/a.test.js cart > adds (repeat 2)", "fail v/a.test.js cart > sums = expected 3 to be 4",
		"skip v/a.test.js cart > later", "broken v/b.test.js [did not load] = ./missing", "skip v/c.test.js db > reads",
		"broken v/c.test.js db = no database",
	}},
	{"jest-junit.xml", JUnit, []string{
		"pass cart cart adds", "pass cart cart adds (repeat 2)", "fail cart cart sums = Received: 3", "skip cart cart later",
	}},
	{"mocha.xml", JUnit, []string{
		"pass m/a.js cart > adds", "pass m/a.js cart > adds (repeat 2)", "fail m/a.js cart > sums = 3 !== 4",
		"skip m/a.js cart > later", `broken m/a.js db > "before all" hook for "reads"`,
	}},
	{"jest.json", JestJSON, []string{
		"pass j/a.test.js cart > adds", "pass j/a.test.js cart > adds (repeat 2)", "fail j/a.test.js cart > sums = j/a.test.js:1:86",
		"skip j/a.test.js cart > later", "broken j/b.test.js [did not load] = Cannot find module",
	}},
	{"cargo.txt", Libtest, []string{
		"pass shop tests::adds", "skip shop tests::later", "pass shop tests::panics", "fail shop tests::sums = \npanicked at src/lib.rs:13",
		"pass tests/noisy.rs noisy", "pass tests/quit.rs a", "fail tests/quit.rs quits = never finished", "broken tests/quit.rs [did not finish]",
		"pass doc shop src/lib.rs - total", "fail doc shop src/lib.rs - total (repeat 2) = right: 5", "pass doc shop src/lib.rs - total (repeat 3)",
	}},
	{"cargo-build.txt", Libtest, []string{"broken shop [did not build] = --> src/lib.rs:17:17"}},
}

func TestRecordedRunners(t *testing.T) {
	for _, r := range recorded {
		t.Run(r.file, func(t *testing.T) {
			text := fixture(t, r.file)
			expect(t, parse(t, r.format, text), r.want...)
			expect(t, parse(t, r.format, bom+strings.ReplaceAll(text, "\n", "\r\n")), r.want...)
			if r.format != JUnit && r.format != JestJSON {
				expect(t, parse(t, r.format, "\n> shop@1.0.0 test\n{\"level\":1}\nok\n"+text+"npm error code 1\n"), r.want...)
			}
		})
	}
}

func goEvents(events ...string) string {
	var b strings.Builder
	for _, e := range events {
		action, test, _ := strings.Cut(e, " ")
		fmt.Fprintf(&b, `{"Time":"t","Action":%q,"Package":"p","Test":%q}`+"\n", action, test)
	}
	return b.String()
}

const sarifLog = `{"runs":[{"tool":{"driver":{"rules":[{"id":"A"},{"id":"N","defaultConfiguration":{"level":"note"}},
{"id":"M","messageStrings":{"m":{"text":"bad {0}"}}}]}},"artifacts":[{"location":{"uri":"b.go"}}],"results":[
{"ruleId":"A","message":{"text":"unsafe"},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"file:///repo/a%20b.go"},"region":{"startLine":7}}}]},
{"ruleIndex":2,"message":{"id":"m","arguments":["x"]},"locations":[{"physicalLocation":{"artifactLocation":{"index":0}}}]},
{"ruleId":"A","message":{"text":"hidden"},"suppressions":[{"kind":"inSource"}]},
{"ruleId":"A","message":{"text":"refused"},"suppressions":[{"status":"rejected"}]},
{"ruleId":"A","kind":"pass","message":{"text":"fine"}},{"ruleId":"N","message":{"text":"by the way"}}]}]}`

func TestEdges(t *testing.T) {
	const rust = "     Running tests/a.rs (target/debug/deps/a-0123456789abcdef)\n"
	for _, tc := range []struct {
		name   string
		format Format
		text   string
		want   []string
	}{
		{"any failure of several runs wins", GoJSON, goEvents("start", "run T", "fail T", "run T", "pass T", "fail"), []string{"fail p T"}},
		{"no tests", GoJSON, goEvents("start", "pass"), nil},
		{"cut between tests", GoJSON, goEvents("start", "run T", "pass T"), []string{"pass p T", "broken p [did not finish]"}},
		{"cut in a test", GoJSON, goEvents("start", "run T"), []string{"fail p T = never finished"}},
		{"TestMain fails after the tests", GoJSON, goEvents("run T", "pass T", "fail"), []string{"pass p T", "broken p [failed outside its tests]"}},
		{"skipped all the way down", GoJSON, goEvents("run T", "run T/a", "run T/a/b", "skip T/a/b", "pass T/a", "pass T", "pass"), []string{"skip p T", "skip p T/a", "skip p T/a/b"}},
		{"benchmark", GoJSON, goEvents("run BenchmarkX", "pass"), []string{"pass p BenchmarkX"}},
		{"event after an unfinished line", GoJSON, goEvents("run T") + "..." + goEvents("pass T", "pass"), []string{"pass p T"}},
		{"old build error", GoJSON, "# p/dep\ndep/a.go:1:1: undefined: x\nFAIL\tp [build failed]\n", []string{"broken p [did not build] = undefined: x"}},

		{"unmet plan", TAP, "1..3\nok 1 - a\n", []string{"pass a", "broken [did not finish] = 3 tests were planned and 1"}},
		{"no plan", TAP, "ok 1 a\n", []string{"pass a", "broken [did not finish]"}},
		{"bail out", TAP, "1..2\nok 1 - a\nBail out! no disk\n", []string{"pass a", "broken [did not finish] = no disk"}},
		{"documents", TAP, "1..1\nok 1 - a\n1..1\nok 1 - b\nTAP version 14\nok 1 - c\n1..1\nnot ok 1 d\n1..1\n", []string{"pass a", "pass b", "pass c", "fail d"}},
		{"unnumbered", TAP, "ok a\nok b # skip\n1..2\n", []string{"pass a", "skip b"}},
		{"stray words", TAP, "ok 1 a\nok\n...ok 2 b\nok 3 c\n1..3\n", []string{"pass a", "pass b", "pass c"}},
		{"not TAP", TAP, "ok then\n", nil},
		{"results inside YAML", TAP, "not ok 1 - a\n  ---\n  error: |-\n    ...\n    ok 2 - b\n  ...\n1..1\n", []string{"fail a = ok 2 - b"}},
		{"parent of skips", TAP, "    ok 1 - b # SKIP\n    1..1\nok 1 - a\n1..1\n", []string{"skip a", "skip a > b"}},
		{"parent hides a failure", TAP, "    not ok 1 - b\n    1..1\nok 1 - a # time=2ms\n1..1\n", []string{"fail a", "fail a > b"}},
		{"suite hook", TAP, "    ok 1 - b\n    1..1\nnot ok 1 - a\n  ---\n  type: 'suite'\n  error: 'no db'\n  ...\n1..1\n", []string{"pass a > b", "broken a [failed outside its tests] = no db"}},

		{"nested suites", JUnit, `<testsuite name="a"><testsuite name="b"><testcase name="c"/></testsuite></testsuite>`, []string{"pass a > b c"}},
		{"header totals", JUnit, `<testsuite tests="6" failures="1"/>`, nil},
		{"retried", JUnit, `<testsuite><testcase classname="A" name="b"><flakyFailure/></testcase></testsuite>`, []string{"flaky A b"}},
		{"class setup", JUnit, `<testsuite><testcase classname="A" name=""><error message="boom"/></testcase></testsuite>`, []string{"broken A [failed outside its tests] = boom"}},
		{"interrupted pytest", JUnit, `<testsuite name="pytest"><testcase time="0"/></testsuite>`, []string{"broken pytest [did not finish]"}},
		{"control characters", JUnit, "<testsuite><testcase name='a\x00'><failure>&#27;[31mred\x1b[0m&#x7;!</failure></testcase></testsuite>", []string{"fail a = red!"}},
		{"Latin-1", JUnit, "<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='caf\xe9'/></testsuite>", []string{"pass café"}},
		{"UTF-16", JUnit, littleEndian(bom + "<?xml version='1.0' encoding='UTF-16'?><testsuite><testcase name='café'/></testsuite>"), []string{"pass café"}},

		{"exit between tests", Libtest, rust + "running 2 tests\ntest a ... ok\n", []string{"pass tests/a.rs a", "broken tests/a.rs [did not finish] = 1 of 2"}},
		{"own harness", Libtest, rust + "bad sum\nerror: test failed, to rerun pass `--test a`\n", []string{"broken tests/a.rs [failed outside its tests] = bad sum"}},
		{"garbled outcome", Libtest, rust + "running 1 test\ntest a ... xFAILED\nfailures:\n    a\ntest result: FAILED.\n", []string{"fail tests/a.rs a"}},

		{"retried", JestJSON, `{"testResults":[{"name":"/repo/a.js","assertionResults":[{"title":"t","status":"passed","invocations":2}]}]}`, []string{"flaky a.js t"}},
		{"findings", SARIF, sarifLog, []string{"fail A a b.go: unsafe = a b.go:7: unsafe", "fail M b.go: bad x", "fail A refused"}},
		{"scanner failed", SARIF, `{"runs":[{"invocations":[{"executionSuccessful":false}]}]}`, []string{"broken [did not finish]"}},
	} {
		t.Run(string(tc.format)+" "+tc.name, func(t *testing.T) { expect(t, parse(t, tc.format, tc.text), tc.want...) })
	}
}

func littleEndian(s string) string {
	var b []byte
	for _, u := range utf16.Encode([]rune(s)) {
		b = append(b, byte(u), byte(u>>8))
	}
	return string(b)
}

func TestRefusals(t *testing.T) {
	for _, tc := range []struct {
		format     Format
		text, want string
	}{
		{"xunit", "", "unknown report format"},
		{JUnit, " \n", "empty"},
		{JUnit, "all passed", "no XML element"},
		{JUnit, "<html/>", "<html>"},
		{JUnit, "<testsuite>\n<testcase name='a'/>", "cut short or malformed: XML syntax error on line 2"},
		{JUnit, strings.Repeat("<testsuite>", MaxDepth+1), "nested more than"},
		{TAP, strings.Repeat("    ", MaxDepth) + "ok 1", "nested more than"},
		{GoJSON, "\n" + strings.Repeat("x", MaxLine+1), "line 2 is longer than"},
		{JestJSON, `{"testResults":[`, "cut short"},
		{JestJSON, `{}`, "testResults"},
		{SARIF, `{}`, "not SARIF"},
	} {
		if _, err := Parse(tc.format, strings.NewReader(tc.text), ""); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s %.30q: got %v, want an error with %q", tc.format, tc.text, err, tc.want)
		}
	}
}

// endless yields long lines for ever.
type endless struct{}

func (endless) Read(p []byte) (int, error) {
	clear(p)
	p[0] = '\n'
	return len(p), nil
}

func TestSizeLimit(t *testing.T) {
	if _, err := Parse(GoJSON, endless{}, ""); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("got %v, want the size limit", err)
	}
}

func TestInstalledGo(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": "module shop\n",
		"a_test.go": `package shop
import ("os"; "testing")
func TestA(t *testing.T) {}
func TestB(t *testing.T) { t.Run("x", func(t *testing.T) { t.Error("wrong") }) }
func TestC(t *testing.T) { t.Run("x", func(t *testing.T) { os.Exit(3) }) }`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("go", "test", "-json", "-vet=off", ".")
	cmd.Dir = dir
	out, _ := cmd.CombinedOutput()
	cases := parse(t, GoJSON, string(out))
	expect(t, Failures(cases), "fail shop TestB/x = a_test.go:4: wrong", "fail shop TestC/x = never finished")
	if got, want := Count(cases), (Counts{Passed: 1, Failed: 4}); got != want {
		t.Errorf("counts are %+v, want %+v", got, want)
	}
	var log bytes.Buffer
	if err := Readable(GoJSON, &log, io.MultiReader(bytes.NewReader(out), strings.NewReader("last words"))); err != nil {
		t.Fatal(err)
	}
	if s := log.String(); !strings.HasPrefix(s, "=== RUN   TestA\n") || !strings.HasSuffix(s, "\nlast words") || strings.Contains(s, "Action") {
		t.Errorf("the log is:\n%s", s)
	}
}

func TestSamples(t *testing.T) {
	for file, want := range map[string]Counts{
		"junit/jest.xml": {1, 4, 1}, "junit/no-cases-but-tests.xml": {}, "junit/pytest-mixed.xml": {6, 2, 2}, "junit/vitest.xml": {1, 11, 0},
		"junit/surefire.xml": {0, 2, 0}, "junit/surefire-flaky.xml": {1, 0, 0}, "sarif/eslint-simple.sarif": {0, 1, 0},
	} {
		data, err := os.ReadFile("../../../shared/samples/" + file)
		if err != nil {
			t.Logf("no sample: %v", err)
			continue
		}
		if got := Count(parse(t, Format(filepath.Dir(file)), string(data))); got != want {
			t.Errorf("%s: got %+v, want %+v", file, got, want)
		}
	}
}

func TestMatches(t *testing.T) {
	for _, tc := range []struct {
		c       Case
		yes, no string
	}{
		{Case{Suite: "shop/greet", Name: "TestX"}, "TestX|shop/greet TestX|greet.TestX|./greet.TestX|shop/greet.TestX", "|Test|X|TestX/sub|reet.TestX|shop.TestX|.TestX|testx|greet"},
		{Case{Suite: "shop/v2", Name: "TestX/a::b"}, "TestX/a::b|shop.TestX/a::b", "TestX|b|a::b"},
		{Case{Suite: "tests.test_a.TestC", Name: "test_x[a::b > c]"}, "test_x|test_x[a::b > c]|TestC::test_x|tests/test_a.py::TestC::test_x", "b > c]|c]|test_x[d]|tests/test_b.py::TestC::test_x"},
		{Case{Suite: "tests.test_a", Name: "test_x"}, "tests/test_a.py::test_x|test_a.test_x", "test_x[1]|test_a"},
		{Case{Suite: "a.test.ts", Name: "cart > sum > adds two (repeat 2)"}, "adds two|sum › adds two|cart sum adds two|a.test.ts > cart > sum > adds two", "two|adds|cart|other > adds two"},
		{Case{Name: "sorts [a, b]"}, "sorts [a, b]", "sorts"},
		{Case{Suite: "shop", Name: "cart::tests::adds"}, "adds|tests::adds|shop::cart::tests::adds", "cart|other::adds"},
		{Case{Suite: "com.shop.CartTest", Name: "adds()"}, "adds|CartTest#adds|CartTest.adds", "Test#adds"},
		{Case{Suite: "a", Name: "b", Broken: true}, "", "b|a b"},
	} {
		for name := range strings.SplitSeq(tc.yes, "|") {
			if name != "" && !tc.c.Matches(name) {
				t.Errorf("%q does not match %q", name, tc.c.ID())
			}
		}
		for name := range strings.SplitSeq(tc.no, "|") {
			if tc.c.Matches(name) {
				t.Errorf("%q matches %q", name, tc.c.ID())
			}
		}
	}
}

func TestExcerpt(t *testing.T) {
	noise := strings.Repeat("working\n", 30)
	for _, tc := range []struct{ name, output, want string }{
		{"short", "\x1b[31mno\x1b[0m\n\n10%\r100%\r\n", "no\n100%"},
		{"paths", "/repo/a /repo /repo2/b /x/repo/c file:///repo/d", "a . /repo2/b /x/repo/c d"},
		{"tail", "first\n" + noise + "last", strings.Repeat("working\n", 19) + "last"},
		{"compiler", "a.c:1:1: warning: old\n/repo/b.ts(3,1): error TS1: bad\n" + noise, "b.ts(3,1): error TS1: bad"},
		{"rustc", "warning: unused\n --> a.rs:1:1\nerror[E1]: bad\n --> b.rs:2:1\n" + noise, "error[E1]: bad\n --> b.rs:2:1"},
		{"eslint", noise + "/repo/a.js\n  1:5  error  unused\n  2:1  error  bad\n", "a.js\n  1:5  error  unused\n  2:1  error  bad"},
		{"many", strings.Repeat("a.go:1: bad\n", 25), strings.Repeat("a.go:1: bad\n", 19) + "… 6 more lines"},
	} {
		if got := Excerpt([]byte(tc.output), "/repo"); got != tc.want {
			t.Errorf("%s: got:\n%s\nwant:\n%s", tc.name, got, tc.want)
		}
	}
}

// fuzz checks what Parse promises for any input.
func fuzz(f *testing.F, format Format, seeds ...string) {
	for _, r := range recorded {
		if r.format == format {
			seeds = append(seeds, fixture(f, r.file))
		}
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cases, _ := Parse(format, strings.NewReader(text), "/repo")
		seen := map[string]bool{}
		for _, c := range cases {
			printed := c.ID() + strings.NewReplacer("\n", "", "\t", "").Replace(c.Detail)
			switch {
			case seen[c.ID()]:
				t.Errorf("ID repeats: %+v", c)
			case c.Status != Fail && (c.Broken || c.Detail != "" || c.Status != Pass && c.Status != Skip):
				t.Errorf("status does not fit: %+v", c)
			case len(c.Detail) > detailBytes || strings.Count(c.Detail, "\n") >= detailLines:
				t.Errorf("detail is too long: %+v", c)
			case !utf8.ValidString(printed) || strings.ContainsFunc(printed, unicode.IsControl):
				t.Errorf("not safe to print: %#v", c)
			case c.Matches(c.ID()) == c.Broken:
				t.Errorf("matching its own ID is wrong: %+v", c)
			}
			seen[c.ID()] = true
		}
	})
}

func FuzzGoJSON(f *testing.F) { fuzz(f, GoJSON, goEvents("run T", "run T/a", "fail T/a")) }
func FuzzJUnit(f *testing.F)  { fuzz(f, JUnit) }
func FuzzTAP(f *testing.F) {
	fuzz(f, TAP, "not ok 1\n"+strings.Repeat("  "+strings.Repeat("é", 400)+"\n", 40))
}
func FuzzLibtest(f *testing.F)  { fuzz(f, Libtest) }
func FuzzJestJSON(f *testing.F) { fuzz(f, JestJSON) }
func FuzzSARIF(f *testing.F)    { fuzz(f, SARIF, sarifLog) }
