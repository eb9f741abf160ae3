package testcode

import "strings"

// Test is one test as its file declares it. Subtests are part of it.
type Test struct {
	// Name is a Go function, "Class::test_x", "mod::name" or "describe > it".
	Name string
	// Line is that of the declaration, below any decorators.
	Line int
	// Source is the test's whole text, with its decorators or attributes.
	Source string

	lang language
}

// Tests returns the tests declared in a file, in order.
func Tests(path string, src []byte) (tests []Test) {
	for _, b := range read(path, src).blocks {
		if b.unit() == b {
			tests = append(tests, b.test())
		}
	}
	return tests
}

func (b *block) test() Test {
	s := b.source
	return Test{Name: b.name, Line: s.tokens[b.head].line, Source: b.text(), lang: s.lang}
}

// Is reports whether the name of a runner's case belongs to this test, as the
// test itself, a subtest or one set of its parameters. A case's name leaves out
// its file, and in pytest and JUnit its class, so namesakes there all match.
func (t Test) Is(reported string) bool {
	if i := strings.LastIndex(reported, " (repeat "); i > 0 && reported != t.Name {
		reported = reported[:i]
	}
	switch t.lang {
	case golang:
		return t.isGo(reported)
	case rust:
		return strings.Contains("::"+reported+"::", "::"+t.Name+"::")
	case python:
		return t.isMethod(reported)
	case javascript, shell:
		return t.isTitled(reported)
	}
	return t.isMethod(reported) || t.isTitled(reported) || t.lang == opaque && t.isGo(reported)
}

func (t Test) isGo(reported string) bool {
	if strings.HasPrefix(t.Source, "func (") { // A suite runs its methods as subtests.
		_, reported, _ = strings.Cut(reported, "/")
	}
	return strings.HasPrefix(reported+"/", t.Name+"/")
}

func (t Test) isMethod(reported string) bool {
	if i := strings.IndexAny(reported, "[("); i > 0 {
		reported = strings.TrimSpace(reported[:i])
	}
	own, theirs := "::"+t.Name, "::"+strings.NewReplacer(".", "::", "#", "::").Replace(reported)
	return strings.HasSuffix(own, theirs) || strings.HasSuffix(theirs, own)
}

func (t Test) isTitled(reported string) bool {
	reported = strings.ReplaceAll(reported, " › ", " > ")
	// Mocha and Jest may join titles with a space.
	matches := func(name string) bool {
		return fitsTitle(strings.ReplaceAll(t.Name, " > ", " "), strings.ReplaceAll(name, " > ", " "))
	}
	first, rest, nested := strings.Cut(reported, " > ")
	switch {
	case matches(reported):
		return true
	case !nested:
		i := strings.LastIndex(t.Name, " > ")
		return i >= 0 && fitsTitle(t.Name[i+len(" > "):], reported)
	case languageOf(first) != opaque && matches(rest):
		return true
	}
	return strings.Contains(t.Source, ".test(") && strings.HasPrefix(reported, t.Name+" > ")
}

// fitsTitle reports whether name is title with its placeholders filled in. A
// title of placeholders alone would fit every name, so it fits none.
func fitsTitle(title, name string) bool {
	parts := fixedParts(title)
	if title == name || len(parts) == 1 || strings.TrimSpace(strings.Join(parts, "")) == "" {
		return title == name
	}
	name, ok := strings.CutPrefix(name, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, name, ok = strings.Cut(name, part)
		}
	}
	return ok && strings.HasSuffix(name, parts[len(parts)-1])
}

// fixedParts splits title at ${x}, #{x}, $x.y and %s.
func fixedParts(title string) (parts []string) {
	from := 0
	for i := 0; i+1 < len(title); i++ {
		n := 0
		switch rest := title[i:]; {
		case hasAnyPrefix(rest, "${ #{"):
			n = strings.IndexByte(rest, '}') + 1
		case rest[0] == '%' && strings.IndexByte("sdifjoOp#$", rest[1]) >= 0:
			n = 2
		case rest[0] == '$' && isWordByte(rest[1]):
			for n < len(rest) && (isWordByte(rest[n]) || rest[n] == '.') {
				n++
			}
		}
		if n > 0 {
			parts, from = append(parts, title[from:i]), i+n
			i = from - 1
		}
	}
	return append(parts, title[from:])
}

// AssertionLines returns the trimmed lines of source that are part of an assertion.
func AssertionLines(path, source string) map[string]bool {
	s, lines := read(path, []byte(source)), map[string]bool{}
	text := strings.Split(s.text, "\n")
	for i := range s.tokens {
		if a, ok := s.assertionAt(i); ok {
			for _, t := range s.tokens[a.first : a.last+1] {
				lines[strings.TrimSpace(text[t.line-1])] = true
			}
		}
	}
	return lines
}
