package yamlfile

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

type sample struct {
	FullName string            `yaml:"full_name"`
	On       bool              `yaml:"on"`
	Tags     []string          `yaml:"tags"`
	Jobs     map[string]job    `yaml:"jobs"`
	Env      map[string]string `yaml:"env"`
}

type job struct {
	Run  string   `yaml:"run"`
	Tags []string `yaml:"tags"`
}

func (job) ShorthandKey() string { return "run" }

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestSpellingsOfOneFile(t *testing.T) {
	const plain = "full_name: é/😀\non: true\ntags: [x]\njobs:\n  Job:\n    run: x\n"
	want := sample{FullName: "é/😀", On: true, Tags: []string{"x"}, Jobs: map[string]job{"Job": {Run: "x"}}}
	for name, text := range map[string]string{
		"plain":          plain,
		"BOM":            "\uFEFF" + plain,
		"CRLF":           strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(plain, "\n", "\r"),
		"UTF-16LE":       inUTF16(binary.LittleEndian, strings.ReplaceAll(plain, "\n", "\r\n")),
		"UTF-16BE":       inUTF16(binary.BigEndian, plain),
		"blank lines":    "\n# note\n---\n" + strings.ReplaceAll(plain, "\n", "  \n\n") + "---\n",
		"blank with tab": "\t\n" + strings.ReplaceAll(plain, "\n", "\n\t\n"),
		"tab after key":  strings.ReplaceAll(plain, ": ", ":\t"),
		"other case":     "Full-Name: é/😀\nON: Yes\nTags: [x]\nJOBS: {Job: {Run: x}}",
		"shorthand":      "full_name: é/😀\non: on\ntags: x\njobs: {Job: x}\nenv:",
		"alias":          "full_name: é/😀\non: true\ntags: &x x\njobs: {Job: *x}",
		"merge":          "<<: [{On: true}, {tags: x}]\nfull_name: é/😀\njobs: {Job: {<<: {run: y}, run: x}}",
		"JSON":           "{\n\t\"full_name\": \"\\u00e9\\/\\ud83d\\ude00\",\n\t\"on\":true,\"tags\":[\"x\"],\"jobs\":{\"Job\":\"x\"}\n}",
	} {
		var got sample
		if _, err := Decode("f", []byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestTextIsKeptAsWritten(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"env: {a: 1.10, b: 0x1F, c: no, d: 2026-01-01, 5: '! x', null: y}": {"a": "1.10", "b": "0x1F", "c": "no", "d": "2026-01-01", "5": "! x", "null": "y"},
		"env:\n  a: |\n    x\n    \t\n    \ty\n":                           {"a": "x\n\t\n\ty\n"},
		`{"env": {"a": "\\ud83d\\ude00\\/"}}`:                              {"a": `\ud83d\ude00\/`},
	} {
		var got sample
		if _, err := Decode("f", []byte(text), &got); err != nil || !reflect.DeepEqual(got.Env, want) {
			t.Errorf("%s: %q, %v", text, got.Env, err)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	many := func(item string, n int) string { return "[" + strings.Repeat(item+",", n) + "]" }
	for _, c := range [][3]string{
		{"on: true\n\nful_name: x", "f:3:", `unknown key "ful_name" in the file; did you mean "full_name"?`},
		{"jobs:\r\n  a:\r\n    command: x", "f:3:", "the nearest is"},
		{"on: true\non: false", "f:2:", "already defined"},
		{"on: true\nON: false", "f:2:", "already defined"},
		{"jobs:\n  a: x\n  a: y", "f:3:", "already defined"},
		{"jobs:\n\ta: x", "f:2:", "tab"},
		{"jobs:\n  a: x\n\tb: y", "f:3:", "tab"},
		{"jobs:\n\u00a0\u00a0a: x", "f:2:", "no-break space"},
		{"on: true\n<<<<<<< HEAD\ntags: a\n=======\ntags: b\n>>>>>>> x", "f:2:", "merge conflict"},
		{"```yaml\non: true\n```", "f:1:", "code fence"},
		{"on:\u00a0true\ntags: a", "f:1:", "no-break space"},
		{"on: true\n---\non: false", "f:2:", "second document"},
		{"on: true\ntags: \xe9", "f:2:", "not UTF-8"},
		{"on: maybe", "f:1:", "true or false"},
		{"- a", "f:1:", "must be a mapping"},
		{"full_name: {units}", "f:1:", "put quotes"},
		{"full_name: a: b", "f:", "put quotes"},
		{"on: true\ntags: **/*.go", "f:2:", "put quotes"},
		{"tags: !vendor x", "f:1:", "put quotes"},
		{"jobs:\n  é: ! grep TODO", "f:2:", "put quotes"},
		{"tags:\n- a\n-\n", "f:3:", "empty item"},
		{"env: {[a]: b}", "f:1:", "key"},
		{"&a {<<: *a}", "f:1:", "nested more than 64 deep"},
		{"jobs: {a: &a {tags: " + many("x", 1000) + "}, b: {<<: " + many("*a", 1000) + "}}", "f:1:", "aliases"},
		{"full_name: &a " + strings.Repeat("x", 100_000) + "\ntags: " + many("*a", 10_000), "f:", "aliases"},
		{"tags: " + strings.Repeat("[", 100_000), "f:", "nested more than 64 deep"},
		{"tags: " + strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth), "f:1:", "nested more than 64 deep"},
		{"tags: " + strings.Repeat("[", maxDepth-1) + strings.Repeat("]", maxDepth-1), "f:1:", "single value"},
		{strings.Repeat("\n", MaxSize+1), "f: ", "over the limit of 256 KiB"},
	} {
		_, err := Decode("f", []byte(c[0]), &sample{})
		if err == nil || !strings.HasPrefix(err.Error(), c[1]) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.60q: got %.200v, want %s %s", c[0], err, c[1], c[2])
		}
	}
}

func TestLaterErrorsFindTheirLine(t *testing.T) {
	doc, err := Decode("f", []byte("on: true\nJobs:\n  a:\n    tags:\n      - x\n      - y\n  b: x"), &sample{})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"jobs a tags 1": "f:6: no", "jobs a run": "f:3: no", "jobs b run": "f:7: no", "env": "f: no"} {
		if got := doc.Errorf(strings.Fields(path), "no").Error(); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestReadStopsJustPastTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big")
	if err := os.WriteFile(path, make([]byte, 4*MaxSize), 0o644); err != nil {
		t.Fatal(err)
	}
	if data, err := Read(path); err != nil || len(data) != MaxSize+1 {
		t.Errorf("read %d bytes: %v", len(data), err)
	}
}
