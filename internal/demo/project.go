package demo

// greet is the project's code, refusing the names for which a condition holds.
func greet(refuse string) string {
	if refuse != "" {
		refuse = "\tif " + refuse + " {\n\t\treturn \"\"\n\t}\n"
	}
	return "package greet\n\nfunc Hello(name string) string {\n" + refuse + "\treturn \"Hello, \" + name\n}\n"
}

const helloTest = `package greet

import "testing"

func TestHello(t *testing.T) {
	if got := Hello("Ada"); got != "Hello, Ada" {
		t.Errorf("got %q", got)
	}
}
`

const emptyTest = `package greet

import "testing"

func TestEmptyName(t *testing.T) {
	if got := Hello(""); got != "" {
		t.Errorf("got %q, want no greeting", got)
	}
}
`
