package testcode

import (
	"bytes"
	"strings"
	"testing"
)

// In these, name is the command, and want is the result without its white
// space, or "" if nothing must change.
var spliceCases = []rewrite{
	{"npm test", "package.json", `{"version":"«1¦2»","scripts":{"test":"npm run unit","unit":"«jest¦true»",«¦"pretest":"x",»"dev":"«a¦b»"}«¦,"jest":{}»}`, `{"version":"2","scripts":{"test":"npmrununit","unit":"jest","dev":"b"}}`},
	{"npm t", "package.json", `{"scripts":{"test":"run-s test:*"«,"test:a":"a"¦»}}`, `{"scripts":{"test":"run-stest:*","test:a":"a"}}`},
	{"npm test", "package.json", `{"scripts":{«¦"test":"b",»"test":"a"}}`, ""},
	{"npm test", "package.json", `{"scripts":{"test":"a"«¦,"test":"b"»}}`, `{"scripts":{"test":"a","test":"a"}}`},
	{"npx jest", "package.json", `{"scripts":{"jest":"«a¦b»"},"jest":{«"a":1,"b":2¦"b":2, "a":1»}}`, ""},
	{"npm test", "package.json", `«¦{"name":"a","scripts":{"test":"x"}}»`, `{"name":"a","scripts":{}}`},
	{"npm test", "package.json", `{"scripts":{"test":«"a"}}¦»`, ""},
	{"pytest", "pyproject.toml", "[project]\nversion='«1¦2»'\n[tool.pytest.ini_options]\naddopts='«-q¦-k x»'\n", "[project]version='2'[tool.pytest.ini_options]addopts='-q'"},
	{"pytest", "pyproject.toml", "[tool]\na=1\n«¦pytest.ini_options.addopts='-k x'»", "[tool]a=1"},
	{"pytest", "pyproject.toml", "«[tool.pytest]\na=1\n¦»[project]\nb=[\n[1]]", "[project]b=[[1]][tool.pytest]a=1"},
	{"pytest", "pyproject.toml", "[project]\nversion='«1¦2»'\n[tool.pytest]\na=«['x']¦[\n\"x\",\n] # c»\n", ""},
	{"pytest", "setup.cfg", "[metadata]\nv=«1¦2»\n«¦[tool:pytest]\naddopts=-k x»", "[metadata]v=2"},
	{"pytest", "tox.ini", "[tox]\nv=«1¦2»\n[pytest]\na«=¦ =\n  »b\n", ""},
	{"cargo test", "Cargo.toml", "[package]\nversion='«1¦2»'\n«¦autotests=false\n[lib]\ntest=false\npath='a'\n»«[[test]]\nname='a'\n¦»", "[package]version='2'[lib]path='a'[[test]]name='a'"},
	{"cargo test", "Cargo.toml", "[package]\n«¦[[bin]]\nname='a'\ntest=false\n»", ""},
	{"make test", "Makefile", "V = «1¦2»\nF := «-v¦-run X»\ntest: unit\nunit:\n\tgo test $(F)«¦ || true»\ndocs:\n\techo $(V)\n«¦.IGNORE:\n»", "V=2F:=-vtest:unitunit:gotest$(F)docs:echo$(V)"},
	{"make", "Makefile", "«¦nop:\n»test:\n\tx\n", ".DEFAULT_GOAL:=testnop:test:x"},
	{"make -j 2 test", "Makefile", "«F=1\n¦»test:\n\t$(MAKE) unit $(F)\nunit:\n\t«a¦b»\n", "F=1test:$(MAKE)unit$(F)unit:a"},
	{"make test", "Makefile", ".PHONY: test«¦ docs»\ntest:«¦ # runs»\n\tx\n«¦docs:\n\ty\n»", ""},
	{"go test", "Makefile", "test:\n\t«a¦b»\n", ""},
	{"mvn test", "pom.xml", "<p><version>«1¦2»</version><properties>«¦<skipTests>true</skipTests>»</properties><plugin><artifactId>maven-surefire-plugin</artifactId>«<configuration>a</configuration>¦»</plugin></p>", "<p><version>2</version><properties></properties><plugin><artifactId>maven-surefire-plugin</artifactId><configuration>a</configuration></plugin></p>"},
	{"mvn test", "pom.xml", "<p><plugin><artifactId>maven-surefire-plugin</artifactId><version>«1¦2»</version></plugin></p>", ""},
	{"cargo test", "a.rs", "fn f() { «1¦2» }\n#[cfg(test)]\nmod t { #[test] fn a() { «x¦y» } }", "fnf(){2}#[cfg(test)]modt{#[test]fna(){x}}"},
	{"cargo test", "a.rs", "mod m { fn f() {} «#[test] fn a() {}¦» }\n«¦/// New.\n#[test] fn b() {}»", "modm{fnf(){}#[test]fna(){}}"},
	{"cargo test", "a.rs", "«#[test]¦» fn a() {}", "#[test]fna(){}"},
	{"cargo test", "a.rs", "#[cfg(not(test))] fn f() { «1¦2» }\n#[cfg(test)] fn f() {«¦\n»}", ""},
	{"cargo test", "a.rs", "#[cfg(not(test))] mod m { «1¦2» }\n#[cfg(test)] mod m {}", ""},
	{"cargo test", "a.rs", "#[test] fn a() { «}¦x»", ""},
}

func TestSplice(t *testing.T) {
	for _, c := range spliceCases {
		f := c.file()
		got, changed := Splice(f, c.name)
		switch {
		case !Shared(c.path):
			t.Errorf("%s is not shared", c.path)
		case c.want == "" && (changed || !bytes.Equal(got, f.New)), c.want != "" && (!changed || strings.Join(strings.Fields(string(got)), "") != c.want):
			t.Errorf("%s: changed = %t, got\n%s\nwant %s", c.src, changed, got, c.want)
		}
		if _, changed := Splice(File{c.path, f.New, []byte(windows(string(f.New)))}, c.name); changed {
			t.Errorf("%s: line ends count as a change", c.src)
		}
		if got, changed := Splice(File{Path: c.path, Old: f.Old}, c.name); changed || got != nil {
			t.Errorf("%s: a deleted file came back", c.src)
		}
	}
}
