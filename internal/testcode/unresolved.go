package testcode

import (
	"regexp"
	"strings"
	"sync"
)

var (
	unresolvedText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.Join([]string{
			`\b(ImportError|ModuleNotFoundError|NameError|LoadError)\b`,
			`has no attribute '`, `does not have the attribute`, `fixture '\w+' not found`,
			`missing \d+ required .*argument`, `got an unexpected keyword argument`, `got multiple values for argument`,
			`got some positional-only arguments`, `takes .*arguments? but \d+ .*given`, `takes no arguments`,
			`is not a (function|constructor)`, `ReferenceError\b.* is not defined`, `does not provide an export named`, `Named export '.*' not found`,
			`Cannot find (module|package|name)`, `ERR_MODULE_NOT_FOUND`, `ERR_PACKAGE_PATH_NOT_EXPORTED`, `Failed to (resolve import|load url)`,
			`\bTS(2304|2305|2307|2339|2551|2554|2555|2614|2724)\b`,
			`Couldn't compile the test`, `error\[E0(061|412|422|423|425|432|433|599|609)\]`,
			`undefined (local variable or )?method`, `uninitialized constant`, `wrong number of arguments`, `(unknown|missing) keywords?:`,
		}, "|"))
	})
	// A failed assertion, or a value of the wrong kind, is behaviour.
	behaviourText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)` + strings.Join([]string{
			`^\W*(E\s+)?(\w+: )?(AssertionError|DID NOT RAISE)`, `^E\s+assert\b`, `\Aassert\b`, `ERR_ASSERTION`, `^\W*(Error: )?expect\(received\)`,
			`'(NoneType|str|bytes|int|float|bool|list|tuple|dict|set)' object has no attribute`,
			`undefined method .* for (nil|true|false)`, `Cannot read propert`, `[^_]\w\(\.\.\.\)\.\w+ is not a function`,
		}, "|"))
	})
)

// Unresolved reports whether a failure's text says only that a name, import or
// signature that the test uses is gone, which is how a dynamic language fails
// to compile.
func Unresolved(detail string) bool {
	return unresolvedText().MatchString(detail) && !behaviourText().MatchString(detail)
}
