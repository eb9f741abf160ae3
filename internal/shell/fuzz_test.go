package shell

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzCalls(f *testing.F) {
	for _, script := range slices.Concat(masking, honest, accepted, []string{"A=1 env B=$x timeout 5 go test", "a[1]=b; export c", "env", "make -ki"}) {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		for _, c := range Calls(script) {
			// Callers take the first word without asking.
			if len(c.Args) == 0 || len(c.Before) > 0 && c.Before[0] != "env" || c.Literal && strings.Contains(strings.Join(c.Args, " "), unknown) {
				t.Errorf("got %+v", c)
			}
		}
	})
}

func FuzzQuotedWordsAreReadBack(f *testing.F) {
	f.Add("it's $HOME", "")
	f.Add("-ki", "a\\\nb *")
	f.Fuzz(func(t *testing.T, a, b string) {
		words := []string{"make", a, b}
		if !utf8.ValidString(a) || !utf8.ValidString(b) || strings.ContainsAny(a+b, "\x00\r") || strings.Contains(a+b, unknown) {
			return // The shell parser reads text, with either line end.
		}
		if calls := Calls(Join(words)); len(calls) != 1 || !slices.Equal(calls[0].Args, words) || !calls[0].Literal {
			t.Errorf("%q came back as %+v", words, calls)
		}
		if !IgnoresErrors([]string{"make", "-i", a}) || IgnoresErrors([]string{"make", "-f" + a}) {
			t.Errorf("%q changes what an option of make means", a)
		}
	})
}
