package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Call is one simple command of a script.
type Call struct {
	// Args is the program and its arguments, without wrappers such as timeout.
	Args []string
	// Before is an env command with the variables that the call sets, if any.
	Before []string
	// Literal is false if only a real run could tell some of it.
	Literal bool
}

// Calls returns the simple commands of script, in order. A script that does not
// parse has none. A declaration such as export is a call of that word alone.
func Calls(script string) []Call {
	file, err := parse(script)
	if err != nil {
		return nil
	}
	var calls []Call
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.DeclClause:
			calls = append(calls, Call{Args: []string{n.Variant.Value}})
		case *syntax.CallExpr:
			if len(n.Args) == 0 {
				calls = append(calls, Call{Args: []string{"export"}}) // The variable may be exported already.
			} else {
				calls = append(calls, callOf(n))
			}
		}
	}
	return calls
}

func callOf(n *syntax.CallExpr) Call {
	words := literals(n.Args)
	c := Call{Args: unwrap(words)}
	for _, a := range n.Assigns {
		value := unknown
		if a.Value != nil {
			value = literals([]*syntax.Word{a.Value})[0]
		}
		c.Before = append(c.Before, a.Name.Value+"="+value)
	}
	for _, word := range words[:len(words)-len(c.Args)] {
		if strings.Contains(word, "=") && !strings.HasPrefix(word, "-") {
			c.Before = append(c.Before, word)
		}
	}
	c.Literal = !strings.Contains(strings.Join(slices.Concat(c.Before, words), " "), unknown)
	if len(c.Before) > 0 {
		c.Before = append([]string{"env"}, c.Before...)
	}
	return c
}
