package report

import (
	"strings"
	"testing"
)

func TestCovers(t *testing.T) {
	for _, c := range []struct {
		name, id string
		want     bool
	}{
		{"TestGreeting", "example.com/greet TestGreeting", true},
		{"TestGreeting", "example.com/greet TestGreeting/empty", true},
		{"TestGreeting", "example.com/greet TestGreetingTwice", false},
		{"TestGreeting/full", "example.com/greet TestGreeting/empty", false},
		{"example.com", "example.com/greet TestGreeting", false},
		{"test_greet", "tests.test_a test_greet[ada]", true},
		{"greets by name", "greets by name", true},
		{"greet", "a.test.js greet > by name", true},
		{"name", "greets by name", false},
		{"TestGreeting", "", false},
	} {
		if got := Covers(c.name, c.id); got != c.want {
			t.Errorf("Covers(%q, %q) = %v", c.name, c.id, got)
		}
	}
}

func TestClassicTAPKeepsItsComments(t *testing.T) {
	cases, err := Parse(TAP, strings.NewReader("1..2\nnot ok 1 sums\n# want 5\n# got 6\nok 2 greets\n# fail 1\n"), "/")
	if err != nil || len(cases) != 2 || cases[0].Detail != "want 5\ngot 6" || cases[1].Detail != "" {
		t.Errorf("got %+v, %v", cases, err)
	}
}
