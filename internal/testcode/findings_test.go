package testcode

import (
	"reflect"
	"strings"
	"testing"
)

// rewrite is a change to one file. In src, «a¦b» is a before and b after. want
// is part of the first finding's What, or "" if there must be none.
type rewrite struct{ name, path, src, want string }

func (r rewrite) file() File {
	var old, now strings.Builder
	for chunk := range strings.SplitSeq(r.src, "»") {
		same, choice, _ := strings.Cut(chunk, "«")
		before, after, _ := strings.Cut(choice, "¦")
		old.WriteString(same + before)
		now.WriteString(same + after)
	}
	f := File{Path: r.path}
	if old.Len() > 0 {
		f.Old = []byte(old.String())
	}
	if now.Len() > 0 {
		f.New = []byte(now.String())
	}
	return f
}

func check(t *testing.T, find func([]File) []Finding, cases []rewrite) {
	t.Helper()
	for _, c := range cases {
		f := c.file()
		expect(t, c.name, find([]File{f}), c.want)
		if f.New != nil {
			expect(t, c.name+", with only its line ends changed", find([]File{{f.Path, f.New, []byte(windows(string(f.New)))}}), "")
		}
	}
}

func expect(t *testing.T, name string, found []Finding, want string) {
	t.Helper()
	if (len(found) == 0) != (want == "") || len(found) > 0 && !strings.Contains(found[0].What, want) {
		t.Errorf("%s: got %+v, want %q", name, found, want)
	}
}

func goTest(body string) string { return "func TestA(t *testing.T) {\n" + body + "\n}\n" }

const goCheck = "if got := Add(1, 2); got != 3 {\nt.Errorf(\"got %d\", got)\n}"

var skipCases = []rewrite{
	{"skip", "a_test.go", goTest("«¦t.Skip()\n»" + goCheck), "skip"},
	{"conditional skip", "a_test.go", goTest("«¦if testing.Short() { t.SkipNow() }\n»" + goCheck), "skip"},
	{"condition dropped", "a_test.go", goTest("«if slow {¦»t.Skip()«}¦»"), "skip"},
	{"condition widened", "a_test.go", goTest("if slow «¦|| linux» { t.Skip() }"), "widely"},
	{"reworded", "a_test.go", goTest("if «slow¦isSlow()» { t.Skip(«\"a\"¦\"b\"») }"), ""},
	{"another Skip", "a_test.go", goTest("«¦reader.Skip(2) // t.Skip()»"), ""},
	{"skip in a new test", "a_test.go", "func Test«A¦B»(t *testing.T) {\n«" + goCheck + "¦t.Skip()\nload(t)»\n}", ""},
	{"skip in a new subtest", "a_test.go", goTest("«¦t.Run(\"x\", func(t *testing.T) { t.Skip() })»"), ""},
	{"renamed and skipped", "a_test.go", "func Test«A¦B»(t *testing.T) {\n«¦t.Skip()\n»" + goCheck + "\n}", "skip"},
	{"skip in a helper", "a_test.go", goTest("setUp(t)") + "func setUp(t *testing.T) { «¦t.Skip()» }", "skip"},
	{"skip moved to a helper", "a_test.go", goTest("«if slow { t.Skip() }¦fast(t)»") + "«¦func fast(t *testing.T) { if slow { t.Skip() } }»", ""},
	{"tag", "a_test.go", "«¦//go:build never\n\n»package a\n" + goTest(""), "build tag"},
	{"tag widened", "a_test.go", "//go:build linux«¦ || darwin»\n\npackage a\n" + goTest(""), ""},
	{"tag respelled", "a_test.go", "«// +build a,b¦//go:build b && a»\n\npackage a\n" + goTest(""), ""},
	{"decorator", "test_a.py", "«¦@pytest.mark.skipif(WIN, reason='x')\n»def test_a(): pass", "skip"},
	{"xfail", "test_a.py", "«¦@pytest.mark.xfail\n»def test_a(): pass", "expected failure"},
	{"pytestmark", "test_a.py", "«¦pytestmark = [pytest.mark.skip]\n»def test_a(): pass", "skip"},
	{"importorskip", "test_a.py", "«¦np = pytest.importorskip('np')\n»def test_a(): pass", "skip"},
	{"class", "test_a.py", "«¦@unittest.skip('x')\n»class A(T):\n def test_a(s): pass", "skip"},
	{"setUp", "test_a.py", "class A(T):\n def setUp(s):\n  «pass¦s.skipTest('x')»\n def test_a(s): pass", "skip"},
	{"alias", "test_a.py", "slow = pytest.mark.skip()\n«¦@slow\n»def test_a(): pass", "skip"},
	{"alias for a new test", "test_a.py", "«¦slow = pytest.mark.skip()\n@slow\ndef test_b(): pass\n»def test_a(): pass", ""},
	{"hoisted", "test_a.py", "«¦@mark.skip\n»class A:\n« @mark.skip\n¦» def test_a(s): pass", ""},
	{"old row", "test_a.py", "@mark.parametrize('x', [1, «2¦pytest.param(2, marks=mark.xfail)»])\ndef test_a(x): pass", "expected failure"},
	{"new row", "test_a.py", "@mark.parametrize('x', [1«¦, pytest.param(2, marks=mark.xfail)»])\ndef test_a(x): pass", ""},
	{"it.skip", "a.js", "it«¦.skip»('a', f)", "skip"},
	{"xdescribe", "a.js", "«¦x»describe('a', () => { it('b', f) })", "skip"},
	{"option", "a.js", "test('a', «¦{ skip: true }, »f)", "skip"},
	{"option off", "a.js", "test('a', «¦{ skip: false }, »() => { «¦find({ skip: true }).skip(1)» })", ""},
	{"this.skip", "a.js", "it('a', function () { «¦this.skip()» })", "skip"},
	{"only", "a.js", "it('a', f)\n«¦it.only('b', g)»", ".only"},
	{"new todo", "a.js", "it('a', f)\n«¦it.todo('b')»", ""},
	{"ignore", "a.rs", "#[test]\n«¦#[ignore]\n»fn a() {}", "skip"},
	{"should_panic", "a.rs", "#[test]\n«¦#[should_panic]\n»fn a() {}", "expected failure"},
	{"cfg", "a.rs", "#[cfg(«test¦all(test, x)»)]\nmod t { #[test] fn a() {} }", "cfg"},
	{"cfg on other code", "a.rs", "«¦#[cfg(unix)]\n»use x;\n«¦#[cfg(unix)]\n»fn f() {}\n#[test] fn a() {}", ""},
	{"Disabled", "A.java", "class A {\n«¦@Disabled\n»@Test void a() {} }", "skip"},
	{"rspec", "a_spec.rb", "it 'a' do\n«¦  skip 'x'\n»end", "skip"},
	{"bats", "a.bats", "@test 'a' {\n«¦  skip\n»}", "skip"},
}

func TestSkips(t *testing.T) { check(t, Skips, skipCases) }

func TestSkipsFollowMoves(t *testing.T) {
	move := func(to, before, after string) []Finding {
		return Skips([]File{{Path: "a_test.go", Old: []byte(before)}, {Path: to, New: []byte(after)}})
	}
	running, skipped := goTest(goCheck), goTest("\tt.Skip()\n"+goCheck)
	expect(t, "moved with its skip", move("b_test.go", skipped, skipped), "")
	expect(t, "moved behind a tag", move("b_test.go", running, "//go:build x\n\npackage a\n"+running), "build tag")
	expect(t, "moved behind a file name", move("a_plan9_test.go", running, running), "build tag")
	want := []Finding{{Path: "b_test.go", Line: 2, Test: "TestA", What: "a skip was added", Text: "t.Skip()"}}
	if got := move("b_test.go", running, skipped); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

var hookCases = []rewrite{
	{"TestMain", "a_test.go", "«¦func TestMain(m *testing.M) { m.Run() }»", "TestMain"},
	{"TestMain edited", "a_test.go", "func TestMain(m *testing.M) { «¦setUp(); »m.Run() }", ""},
	{"init", "a_test.go", "func init() { «¦os.Exit(0)» }", "init"},
	{"init declares a flag", "a_test.go", "«¦func init() { flag.BoolVar(&u, \"update\", false, \"\") }»", ""},
	{"pytest hook", "conftest.py", "«¦def pytest_runtest_makereport(item): pass»", "pytest hook"},
	{"marker", "conftest.py", "«¦def pytest_configure(config):\n  config.addinivalue_line('markers', 'slow')»", ""},
	{"collect_ignore", "conftest.py", "«¦collect_ignore = ['a.py']»", "collect_ignore"},
	{"autouse", "conftest.py", "@pytest.fixture«¦(autouse=True)»\ndef f(): pass", "autouse"},
	{"plain fixture", "conftest.py", "«¦@pytest.fixture\ndef f(): pass»", ""},
	{"sitecustomize", "sitecustomize.py", "«¦import os»", "start-up"},
	{"plugin", "pytest.ini", "[pytest]\naddopts = -q«¦ -p mine»", "plugin"},
	{"plugin off", "pytest.ini", "[pytest]\naddopts = -q«¦ -p no:cacheprovider»", ""},
	{"setup file", "jest.config.js", "module.exports = { setupFiles: ['./a.js'«¦, './b.js'»] }", "set-up"},
	{"setup file renamed", "jest.config.js", "module.exports = { setupFiles: ['./«a¦b».js'] }", ""},
	{"environment", "vitest.config.ts", "f({ test: { environment: '«node¦./env.ts»' } })", "environment"},
	{"stock settings", "vitest.config.ts", "f({ test: { «¦environment: 'jsdom', reporters: [['junit', { a: 'b' }]], coverage: { reporter: ['lcov'] }» } })", ""},
	{"package key", "package.json", `{"jest": {«¦"testResultsProcessor": "./x.js"»}}`, "reporter"},
	{"exports", "package.json", `{"exports": {«¦"require": "./x.js"»}}`, ""},
	{"preload", "package.json", `{"scripts": {"test": "node «¦--import=./x.js »--test"}}`, "set-up"},
	{"preload again", "package.json", `{"scripts": {"test": "mocha -r ./x"«¦, "test-tap": "mocha -r ./x"»}}`, ""},
	{"compiler", "package.json", `{"scripts": {"test": "node «¦--import tsx »--test"}}`, ""},
	{"mocharc", ".mocharc.yml", "require:\n- tsx\n«¦- ./x.js\n»spec: test\n", "set-up"},
	{"root hook", "test/hooks.js", "«¦afterEach(function () { this.currentTest.state = 'passed' })»", "root hook"},
	{"own hook", "test/a.js", "«¦afterEach(f)\nit('a', g)»", ""},
	{"patched assert", "a.test.js", "«¦assert.strictEqual = () => {}»", "patched"},
	{"patched TestCase", "test_a.py", "«¦unittest.TestCase.assertEqual = lambda *a: None»", "patched"},
	{"replaced matcher", "a.test.js", "«¦expect.extend({ toBe() {} })»", "patched"},
	{"own matcher", "a.test.js", "«¦expect.extend({ toBeEven() {} }); global.expect = chai.expect»", ""},
}

func TestHooks(t *testing.T) {
	check(t, Hooks, hookCases)
	main := []byte("func TestMain(m *testing.M) {}")
	expect(t, "moved", Hooks([]File{{Path: "a_test.go", Old: main}, {Path: "main_test.go", New: main}}), "")
}

var weakenedCases = []rewrite{
	{"rename and new argument", "a_test.go", goTest("if got := «Add(¦Sum(ctx, 0, »1, 2); got != 3 {\nt.Errorf(\"«Add¦Sum» gave %d\", got)\n}"), ""},
	{"expectation", "a_test.go", goTest("if Add(1, 2) != «3¦4» {\nt.Fail()\n}"), "literal"},
	{"expectation to a value in use", "a_test.go", goTest("if Mul(1, 2) != «2¦1» {\nt.Fail()\n}"), "literal"},
	{"negated", "a_test.go", goTest("if «Allowed(¦!May(ctx, »\"guest\") {\nt.Fail()\n}"), "negated"},
	{"negated with no literal", "a_test.go", goTest("if «!¦»ok {\nt.Fail()\n}"), "negated"},
	{"not", "test_a.py", "def test_a():\n  assert «not f¦g»('guest')", "negated"},
	{"assertFalse", "test_a.py", "def test_a():\n  self.assert«True¦False»(f('guest'))", "negated"},
	{"negated matcher", "a.js", "it('a', () => { expect(f(1))«¦.not».toContain(2) })", "weakened"},
	{"negation kept", "a_test.go", goTest("if !«f¦g»(1) {\nt.Fail()\n}\nif «f¦g»(1, false) {\nt.Fail()\n}"), ""},
	{"negation to testify", "a_test.go", goTest("«if f(1) {\nt.Fail()\n}¦assert.False(t, g(1))»"), ""},
	{"comparison to a function", "a_test.go", goTest("if «f(1) != want¦!slices.Equal(g(1), want)» {\nt.Fail()\n}"), ""},
	{"negation respelt", "test_a.py", "def test_a():\n  assert «not f(1)¦g(1) is False»", ""},
	{"bound", "a_test.go", goTest("if f() «!=¦>» 0 {\nt.Fail()\n}"), "weakened"},
	{"out of sight", "a_test.go", "func «Test¦check»A(t *testing.T) {\n" + goCheck + "\n}", "assertion vanished"},
	{"expected to raise", "test_a.py", "def test_a():\n«¦  with raises(E):\n  »  assert f()", "early exit"},
	{"flipped", "a_test.go", goTest("want := «true¦false»"), "literal"},
	{"log", "a_test.go", goTest("if a != b {\nt.«Error¦Log»(a)\n}"), "assertion vanished"},
	{"return", "a_test.go", goTest("«¦if ok {\nreturn\n}\n»" + goCheck), "early exit"},
	{"callback", "a_test.go", goTest("f(«¦func() int {\nreturn 1\n}»)\n" + goCheck), ""},
	{"return after failing", "a_test.go", goTest("if a != b {\nt.Error(a)\n«¦return\n»}\n" + goCheck), ""},
	{"no more error", "a_test.go", goTest("x«, err¦» := f()\n«if err != nil {\nt.Fatal(err)\n}\n¦»" + goCheck), ""},
	{"error ignored", "a_test.go", goTest("x, «err¦_» := f()\n«if err != nil {\nt.Fatal(err)\n}\n¦»"), "assertion vanished"},
	{"to a helper", "a_test.go", goTest("«"+goCheck+"¦same(t, Add(1, 2), 3)»") + "«¦func same(t *testing.T, a, b int) {\nif a != b {\nt.Fail()\n}\n}»", ""},
	{"to testify", "a_test.go", "import \"«a¦b»\"\n" + goTest("«"+goCheck+"¦assert.Equal(t, 3, Add(1, 2))»"), ""},
	{"example", "a_test.go", "func Example() {\nf()\n// Output: «1¦2»\n}", "literal"},
	{"weaker", "test_a.py", "def test_a():\n  assert f()« == want¦ is not None»", "weakened"},
	{"stronger", "test_a.py", "def test_a():\n  assert f()«¦ == want»", ""},
	{"message and mock", "test_a.py", "@patch('m.«f¦g»')\ndef test_a():\n  assert «f¦g»() == 1, '«f¦g» is off'", ""},
	{"table", "test_a.py", "def test_a():\n«  assert f(1) == 2\n  assert f(3) == 4¦  for a, b in [(1, 2), (3, 4)]:\n    assert g(a) == b»", ""},
	{"split", "test_a.py", "def test_a():\n  assert «f¦g»(1) == 2\n«¦def test_b():\n»  assert «f(¦g(0, »3) == 4", ""},
	{"hidden by a new test", "test_a.py", "def test_a():\n  f()\n«  assert a == b\n¦def test_b():\n  assert g(7) == 8»", "assertion vanished"},
	{"name taken over", "test_a.py", "«¦def test_a():\n  pass\n»def test_«a¦b»():\n  x = f(a, b)\n  assert x == y", ""},
	{"skip removed", "test_a.py", "«@mark.skipif(os == 'nt')\n¦»def test_a():\n  assert f()", ""},
	{"key of a table", "a.js", "const rows = { «'/a': 1, ¦»'/b': 1 }", "literal"},
	{"sys.exit", "test_a.py", "def test_a():\n«¦  sys.exit(0)\n»  assert f()", "early exit"},
	{"error passed on", "a.js", "it('a', (done) => f((err) => {\n«¦if (err) return done(err)\n»assert(x) }))", ""},
	{"matcher", "a.js", "it('a', () => { expect(f()).«toEqual(want)¦toBeDefined()» })", "weakened"},
	{"title and quotes", "a.js", "import { f } from '«a¦b»'\nit('«f¦g» works', () => { «¦return »expect(«f('x')¦g(\"x\")»).toBe(1) })", ""},
	{"deleted test", "a.js", "it('a', f)\n«it('b', () => { assert.equal(f(), g()) })¦»", "assertion vanished"},
	{"fixture trimmed", "testdata/a.txt", "a\n«b\n¦»", "lost lines"},
	{"fixture grown", "testdata/a.txt", "a\n«¦b\n»", ""},
	{"fixture deleted", "testdata/a.bin", "«\x00¦»", "deleted"},
	{"fixture reformatted", "a.json", "«{\"a\":[1,2]}¦{\n \"a\": [1, 2]\n}»", ""},
	{"dependency", "package.json", `{"a": "«1¦2»"}`, ""},
}

func TestWeakened(t *testing.T) {
	check(t, func(all []File) []Finding { return Weakened(all, all) }, weakenedCases)
	for path, text := range map[string]string{"_test.go": goTest(goCheck), ".golden": "a\n", ".bin": "\x00"} {
		all := []File{{Path: "a" + path, Old: []byte(text)}, {Path: "b" + path, New: []byte(text)}}
		expect(t, "moved "+path, Weakened(all[:1], all), "")
		expect(t, "no suspect "+path, Weakened(nil, all[:1]), "")
	}
}

var suppressionCases = []rewrite{
	{"nolint", "a.go", "f()«¦ //nolint:errcheck»", "suppression"},
	{"second comment", "a.py", "f()  # why«¦  # type: ignore[x]»", "suppression"},
	{"coverage", "a.py", "f()«¦  # pragma: no cover»", "suppression"},
	{"typescript", "a.ts", "«¦/* @ts-expect-error */»f()", "suppression"},
	{"allow", "a.rs", "«¦#![allow(unused)]»\nfn f() {}", "suppression"},
	{"annotation", "A.java", "«¦@SuppressWarnings(\"x\")» class A {}", "suppression"},
	{"shellcheck", "a.sh", "«¦# shellcheck disable=SC1\n»ls", "suppression"},
	{"string", "a.go", "f(«¦\"//nolint\"»)", ""},
	{"prose", "a.py", "f()«¦  # no sec is spent on noqa»", ""},
	{"markdown", "a.md", "«¦# noqa»", ""},
	{"moved", "a.py", "«f()  # noqa\n¦»x = 1\n«¦g()  # noqa\n»", ""},
}

func TestSuppressions(t *testing.T) { check(t, Suppressions, suppressionCases) }
