package testcode

import (
	"strings"
	"testing"
)

// samples hold each language's awkward corners, and seed the fuzz test.
var samples = []struct{ path, src, want string }{
	{"a_test.go", "package a\n// func TestComment(t *testing.T) {}\nvar s = `\nfunc TestRaw(t *testing.T) {}\n`\nfunc TestMain(m *testing.M) {}\nfunc Testify() {}\nfunc TestA(t *testing.T) {\n\tt.Run(\"sub\", func(t *testing.T) { _ = '}' })\n}\nfunc (s *Suite) TestB() {}\nfunc ExampleC() {\n\t// Output: 1\n}\n", "TestA|TestB|ExampleC"},
	{"a.test.tsx", "const re = /[/'(]/; re.test('no')\nconst t2 = `${f(`)`)} it('no', x)`\ndescribe('a', () => {\n it.skip(\"b\", () => <p>it's</p>)\n describe.each([1])('c %d', () => { test('d', async (t) => { await t.test('e', () => {}) }) })\n})\ntest.before(() => {})\ntest.todo('f')\n", "a > b|a > c %d > d|f"},
	{"test_a.py", "S = '''\ndef test_no(): pass\n'''\n@pytest.fixture\ndef test_data(): pass\nclass TestC:\n    @mark.x(\n1)\n    async def test_x(self):\n        def test_inner(): pass\n        x = 1 + \\\n2\n\ndef test_y(): pass\n", "TestC::test_x|test_y"},
	{"lib.rs", "fn f<'a>(x: &'a str) -> char { '}' }\n/* /* */ #[test] fn no() {} */\n#[cfg(test)]\nmod tests {\n const S: &str = r#\"\"}\"#;\n #[tokio::test]\n #[ignore]\n async fn a() {}\n fn helper() {}\n}\n", "tests::a"},
	{"ATest.java", "@RunWith(X.class)\npublic class ATest {\n  @Test\n  @DisplayName(\"}\")\n  void adds() throws E { if (x) { f(); } }\n  private void helper() {}\n}\n", "ATest::adds"},
	{"ATest.kt", "class ATest {\n  val x = 1\n  @Test\n  fun `adds up`() = runTest { }\n  fun helper() {}\n}\n", "ATest::adds up"},
	{"a_spec.rb", "RSpec.describe Calc do\n  it 'adds' do\n    x = <<~T\nit 'no' do\n    T\n  end\n  it('subtracts') { 1 }\nend\nclass T < Minitest::Test\n  def test_a\n  end\nend\n", "Calc > adds|Calc > subtracts|T::test_a"},
	{"a.bats", "@test \"adds\" {\n  case $# in a) echo ${#x};; esac\n}\ntest_b() {\n  :\n}\n", "adds|test_b"},
	{"a_test.cc", "TEST(Calc, Adds) {\n  EXPECT_EQ(1, 1);\n}\n", "Calc.Adds"},
	{"a_test.exs", "defmodule T do\n  test \"adds\" do\n    assert 1\n  end\nend\n", "adds"},
	{"testdata/a_test.go", "func TestA(t *testing.T) {}\n", ""},
	{"b_test.go", "func TestA(t *testing.T) {}\n\x00", ""},
}

func names(tests []Test) string {
	var all []string
	for _, t := range tests {
		all = append(all, t.Name)
	}
	return strings.Join(all, "|")
}

func windows(src string) string { return "\uFEFF" + strings.ReplaceAll(src, "\n", "\r\n") }

func TestTests(t *testing.T) {
	for _, c := range samples {
		for _, src := range []string{c.src, windows(c.src)} {
			if got := names(Tests(c.path, []byte(src))); got != c.want {
				t.Errorf("%s: got %q, want %q", c.path, got, c.want)
			}
		}
	}
	got := Tests("test_a.py", []byte("x = 1\n@a\n@b(1)\ndef test_a():\n    assert x\n\ny = 2\n"))[0]
	if got.Line != 4 || got.Source != "@a\n@b(1)\ndef test_a():\n    assert x" {
		t.Errorf("got %+v", got)
	}
}

func TestIs(t *testing.T) {
	for _, c := range []struct{ path, src, yes, no string }{
		{"a_test.go", "func TestA(t *testing.T) {}", "TestA|TestA/sub|TestA (repeat 2)", "TestAB|TestB/TestA"},
		{"a_test.go", "func (s *S) TestA() {}", "TestSuite/TestA|TestSuite/TestA/x", "TestA"},
		{"test_a.py", "class C:\n def test_x(s): pass", "test_x|test_x[1-a.b]|C::test_x", "test_xy|D::test_x"},
		{"a.js", "describe('a', () => describe('b', () => it('c', f)))", "a > b > c|a b c|a b > c|c|a.test.js > a > b > c", "x > c|a > b|a > b > cd"},
		{"a.js", "it('c', f)", "c", "a > c|c > d|c(1)"},
		{"a.js", "test('c', t => t.test('d', f))", "c > d", "cd"},
		{"a.js", "it.each(x)('adds %i to $b.c', f)", "adds 1 to 2", "subtracts 1 to 2"},
		{"a.js", "it(name, f)", "${name}", "anything"},
		{"a.rs", "mod tests { #[test] fn a() {} }", "tests::a|calc::tests::a|tests::a::case_1", "tests::ab|a"},
		{"A.java", "class A { @Test void a() {} }", "a|a()|a(int)[1]", "ab()"},
	} {
		test := Tests(c.path, []byte(c.src))[0]
		for list, want := range map[string]bool{c.yes: true, c.no: false} {
			for name := range strings.SplitSeq(list, "|") {
				if test.Is(name) != want {
					t.Errorf("%q.Is(%q) = %t", test.Name, name, !want)
				}
			}
		}
	}
}

func TestCanonical(t *testing.T) {
	for _, c := range []struct {
		path, a, b string
		same       bool
	}{
		{"a.go", "f(`a`, 1) // x", "f(\n\t\"a\",\n\t1,\n)", true},
		{"a.go", `f("a b")`, `f("a  b")`, false},
		{"a.go", "func Example() {\n// Output: 1\n}", "func Example() {\n// Output: 2\n}", false},
		{"a.go", "package a", "//go:build x\n\npackage a", false},
		{"a.js", "f(x => g('it\\'s', {'a': 1.50}))", "f((x) => g(\"it's\", { a: 1.5, }));", true},
		{"a.js", "x = (a + b) * c", "x = a + b * c", false},
		{"a.py", "def f():\n  '''doc'''\n  assert a == u'b'\n", "def f():\n    assert (\n        a == \"b\"\n    )\n", true},
		{"a.py", "if a:\n  b()\nc()\n", "if a:\n  b()\n  c()\n", false},
		{"a.py", "assert a, 'm'", "assert (a, 'm')", false},
		{"a.golden", "a\nb\n", windows("a\nb\n"), true},
		{"a.golden", "a # b", "a # c", false},
	} {
		if a, b := Canonical(c.path, c.a), Canonical(c.path, c.b); (a == b) != c.same {
			t.Errorf("same = %t, want %t:\n%s\n%s", a == b, c.same, a, b)
		}
	}
}

func TestParts(t *testing.T) {
	for _, c := range []struct{ path, src, want string }{
		{"test_a.py", "import os\nROWS = [\n1,\n]\npytestmark = x\n@mark\ndef test_a():\n  pass\ndef f():\n  pass\n", "ROWS,,f,"},
		{"conftest.py", "@fixture(autouse=True)\ndef f():\n  pass\nclass TestA:\n  def setup_method(s):\n    pass\n", ",TestA,TestA,"},
		{"a_test.go", "//go:build x\n\npackage a\nimport (\n\"os\"\n)\nvar rows = 1\nfunc init() {}\nfunc f() {}\nfunc TestA(t *testing.T) {}", ",rows,,f,"},
		{"a.js", "const { a } = require('a');\nconst b = 1;\nbeforeEach(f);\nit('c', f);", "b,,"},
	} {
		got := ""
		for _, p := range Parts(c.path, []byte(c.src)) {
			got += p.Name + ","
		}
		if got != c.want {
			t.Errorf("%s has the parts %q, want %q", c.path, got, c.want)
		}
	}
}

func TestCovers(t *testing.T) {
	const a = "func TestA(t *testing.T) {}\n"
	for _, c := range []struct{ path, src, want string }{
		{"a_test.go", "// @covers t-ab12cd/R1\n// More.\n" + a + "func TestB(t *testing.T) {}\n", "TestA"},
		{"a_test.go", "// @Covers AB12/r2, ab12/r1.\n" + a, "TestA"},
		{"a_test.go", a + "func TestB(t *testing.T) {\n// @covers ab12/R1\n}\n", "TestB"},
		{"a_test.go", "// @covers ab12/R10 @covers ab1/R1 @covers ab13/R1 not ab12/R1\n" + a, ""},
		{"a_test.go", "// @covers ab12/R1\n\n" + a, ""},
		{"a_test.go", "func TestA(t *testing.T) { f(\"@covers ab12/R1\") }", ""},
		{"test_a.py", "def test_a():\n  f()\n  # @covers ab12/R1\ndef test_b(): pass\n", "test_a"},
		{"test_a.py", "def test_a(): pass\n# @covers ab12/R1\n@mark\ndef test_b(): pass\n", "test_b"},
		{"test_a.py", "def test_a():\n  '''@covers ab12/R1'''\n", "test_a"},
		{"a.js", "/** @covers ab12/R1 */\ndescribe('a', () => { it('b', f) })\nit('c', f)", "a > b"},
	} {
		if got := names(Covers(c.path, []byte(c.src), "t-ab12cd", "R1")); got != c.want {
			t.Errorf("%q: got %q, want %q", c.src, got, c.want)
		}
	}
}

func TestUnresolved(t *testing.T) {
	for detail, want := range map[string]bool{
		"E   ImportError: cannot import name 'add' from 'calc'":                                 true,
		">   assert calc.add(1) == 2\nE   AttributeError: module 'calc' has no attribute 'add'": true,
		"TypeError: add() missing 1 required positional argument: 'c'":                          true,
		"TypeError: add() takes 1 positional argument but 2 were given":                         true,
		"expect(calc.add(1)).toBe(2)\nTypeError: calc.add is not a function":                    true,
		"SyntaxError: The requested module './a.js' does not provide an export named 'add'":     true,
		"Error: Cannot find module './a'":                                                       true,
		"AttributeError: 'NoneType' object has no attribute 'x'":                                false,
		"E   assert 'NameError' == 'x'":                                                         false,
		"Failed: DID NOT RAISE <class 'ImportError'>":                                           false,
		"AssertionError [ERR_ASSERTION]: 'x is not a function' !== 'y'":                         false,
		"TypeError: Cannot read properties of undefined (reading 'x')":                          false,
		"": false,
	} {
		if Unresolved(detail) != want {
			t.Errorf("Unresolved(%q) = %t", detail, !want)
		}
	}
}
