package testcode

import (
	"slices"
	"strconv"
	"strings"
)

// Canonical returns source in a form that layout, comments, line ends and the
// choice of quotes do not change. Comments that the toolchain obeys stay. Text
// in no known language loses only its byte order mark and carriage returns.
func Canonical(path, source string) string {
	s := read(path, []byte(source))
	if s.lang == opaque {
		return s.text
	}
	words := s.words(0, len(s.tokens)-1, func(int) bool { return true })
	if s.lang != golang {
		return strings.Join(words, " ")
	}
	if tags := s.buildConstraint(); tags.expr != nil {
		words = append(words, "//go:build", tags.expr.String())
	}
	for _, c := range s.comments {
		if strings.HasPrefix(c.text, "go:embed ") {
			words = append(words, strings.Fields(c.text)...)
		}
	}
	for _, line := range s.exampleOutput() {
		words = append(words, "//"+line.text)
	}
	return strings.Join(words, " ")
}

func (s *source) canonical(first, last int) string {
	return strings.Join(s.words(first, last, func(int) bool { return true }), " ")
}

func (s *source) words(first, last int, keep func(i int) bool) (words []string) {
	var indents []int
	for i := first; i <= last; i++ {
		if !keep(i) || s.isLayout(i) {
			continue
		}
		t := s.tokens[i]
		// Python's indentation is its braces. A test's Source starts at its
		// first token, so only the depth counts and not the column.
		if s.lang == python && s.startsLine(i) && !s.is(i, "@ def async class") {
			for len(indents) > 0 && indents[len(indents)-1] >= t.indent {
				indents = indents[:len(indents)-1]
			}
			indents = append(indents, t.indent)
			words = append(words, "\n"+strconv.Itoa(len(indents)))
		}
		switch {
		case t.kind == number:
			words = append(words, numberValue(t.text))
		case t.kind == quoted && (s.lang != javascript || !s.isKey(i)):
			words = append(words, strconv.Quote(t.text))
		default:
			words = append(words, t.text)
		}
	}
	return words
}

// isLayout reports whether a formatter may add or remove token i.
func (s *source) isLayout(i int) bool {
	switch s.at(i) {
	case ";":
		return s.lang != rust
	case ",":
		isTuple := s.lang == python && s.at(i+1) == ")" && !s.token(i+1).leads
		return s.is(i+1, ") ] }") && !isTuple
	case "(", ")":
		return s.isSpareParenthesis(min(i, s.tokens[i].mate))
	case "u":
		return s.lang == python && s.token(i+1).kind == quoted
	}
	return s.isDocstring(i)
}

func (s *source) isSpareParenthesis(open int) bool {
	end := s.end(open)
	switch {
	case s.at(open) != "(":
		return false
	case s.lang == javascript && end == open+2 && s.at(end+1) == "=>", s.lang == python && s.at(open-1) == "import":
		return true
	}
	opensValue := s.is(open-1, "= => return , in") || s.lang == python && s.at(open-1) == "assert"
	endsValue := s.token(end+1).leads && s.at(end+1) != "." || s.is(end+1, "; , ) :")
	return opensValue && endsValue && len(s.arguments(open)) == 1
}

// isDocstring reports whether token i is prose. One with a doctest is not.
func (s *source) isDocstring(i int) bool {
	t := s.tokens[i]
	return s.lang == python && t.kind == quoted && s.startsLine(i) && s.token(i+1).leads && !strings.Contains(t.text, ">>>")
}

// isKey reports whether token i names a member of an object, and could do so
// without quotes.
func (s *source) isKey(i int) bool {
	text := s.tokens[i].text
	return text != "" && wordLength(text) == len(text) && s.at(i+1) == ":" && s.is(i-1, "{ ,") && s.at(s.token(i).parent) == "{"
}

func numberValue(text string) string {
	text = strings.ToLower(strings.ReplaceAll(text, "_", ""))
	if strings.Contains(text, ".") && strings.Trim(text, "0123456789.") == "" {
		return strings.TrimRight(text, "0")
	}
	return text
}

// outputLine is a line that a Go example must print. It precedes token at.
type outputLine struct {
	text     string
	line, at int
}

func (s *source) exampleOutput() (lines []outputLine) {
	inside := -1
	for _, c := range s.comments {
		at := s.tokenAfter(c)
		if s.at(at) != "}" || !strings.HasPrefix(s.owners[at].name, "Example") {
			continue
		}
		text := strings.TrimSpace(c.text)
		if label, rest, ok := strings.Cut(text, ":"); ok && slices.Contains([]string{"output", "unordered output"}, strings.ToLower(label)) {
			inside, text = at, strings.TrimSpace(rest)
		}
		if inside == at && text != "" {
			lines = append(lines, outputLine{text, c.line, at})
		}
	}
	return lines
}
