package testcode

import "slices"

const (
	// denials are the assertions that ask for the opposite of their plain form.
	denials = "False assertFalse falsy false notOk refute NotEqual notEqual notStrictEqual notDeepEqual notDeepStrictEqual " +
		"assertNotEqual assertNotEquals assert_ne NotNil assertIsNotNone assertNotNull assertNotIn NotContains NotEmpty"
	comparisons = "== != < > <= >= in is toBe toEqual toStrictEqual Equal NotEqual equal notEqual strictEqual notStrictEqual " +
		"deepEqual notDeepEqual deepStrictEqual notDeepStrictEqual assertEqual assertNotEqual assertEquals assertNotEquals assert_eq assert_ne assertIs"
)

// negated reports whether a holds when what it spells out is false.
func (a assertion) negated() bool {
	s := a.source
	// Go's "if" gives the condition for failing.
	negated := s.at(a.first) == "if"
	for i := a.first; i <= a.last; i++ {
		before := s.token(i - 1)
		// Right after a name, "!" calls a Rust macro or is TypeScript's promise of a value.
		isNot := s.at(i) == "!" && (before.end != s.tokens[i].start || before.kind != word && !s.is(i-1, ") ]"))
		isName := i == a.first || s.at(i-1) == "." && i == a.first+2
		if isNot || s.is(i, "!= not toBeFalsy") || isName && s.is(i, denials) {
			negated = !negated
		}
	}
	return negated
}

// resembles reports whether a and b put the same question, whatever answer they
// want. Only then does a difference in negation mean anything.
func (a assertion) resembles(b assertion) bool {
	outline := func(a assertion) (marks, values []string) {
		s := a.source
		for i := a.first; i <= a.last; i++ {
			if kind := s.tokens[i].kind; kind == quoted || kind == number {
				values = append(values, s.tokens[i].text)
			} else if kind == punct && !s.is(i, "! == !=") {
				marks = append(marks, s.at(i))
			}
		}
		return marks, values
	}
	if a.strength == guard || b.strength == guard || a.source.count(a.first, a.last, comparisons) != b.source.count(b.first, b.last, comparisons) {
		return false
	}
	marksA, valuesA := outline(a)
	marksB, valuesB := outline(b)
	if len(valuesA) == 0 {
		return len(valuesB) == 0 && slices.Equal(marksA, marksB)
	}
	return !slices.ContainsFunc(valuesA, func(value string) bool { return !slices.Contains(valuesB, value) })
}

// reversed returns the assertions that are there after a change only as their opposite.
func reversed(before, after []assertion) (found []assertion) {
	const most = 100 // Each is compared with each.
	lost, gained := cancel(before, after, func(a assertion) string { return a.source.canonical(a.first, a.last) })
	lost, gained = lost[:min(len(lost), most)], gained[:min(len(gained), most)]
	for _, a := range lost {
		if i := slices.IndexFunc(gained, func(b assertion) bool { return a.negated() == b.negated() && a.resembles(b) }); i >= 0 {
			gained = slices.Delete(gained, i, i+1)
		} else {
			found = append(found, a)
		}
	}
	return slices.DeleteFunc(found, func(a assertion) bool { return !slices.ContainsFunc(gained, a.resembles) })
}
