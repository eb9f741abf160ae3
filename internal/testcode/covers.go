package testcode

import "strings"

// Covers returns the tests marked "@covers TASK/REQ" in a comment directly
// above or inside them. A mark directly above a class or a describe block is
// on each of its tests. TASK may be four or more leading digits of task, with
// or without "t-", and case does not matter.
func Covers(path string, src []byte, task, requirement string) (tests []Test) {
	s := read(path, src)
	marked := map[*block]bool{}
	// Going upwards, top is the highest line of the comments that touch a token.
	next, top := -1, 0
	for k := len(s.comments) - 1; k >= 0; k-- {
		c := s.comments[k]
		if at := s.tokenAfter(c); at != next {
			next, top = at, s.token(at).line
		}
		touches := c.leads && c.endLine >= top-1
		if touches {
			top = c.line
		}
		if covers(c.text, task, requirement) {
			marked[s.markedBy(c, next, touches)] = true
		}
	}
	for i, t := range s.tokens {
		if s.isDocstring(i) && covers(t.text, task, requirement) {
			marked[s.owners[i].unit()] = true
		}
	}
	delete(marked, s.file)
	for _, b := range s.blocks {
		marked[b] = marked[b] || marked[b.parent]
		if marked[b] && b.unit() == b {
			tests = append(tests, b.test())
		}
	}
	return tests
}

// markedBy returns the block that a comment before token next belongs to.
func (s *source) markedBy(c token, next int, touches bool) *block {
	above, below := s.file, s.file
	if next > 0 {
		above = s.owners[next-1].unit()
	}
	if next < len(s.tokens) {
		below = s.owners[next]
	}
	switch {
	case !c.leads, above != s.file && above == below.unit():
		return above
	case s.lang == python && above != s.file && c.indent > s.tokens[above.first].indent:
		return above
	case touches && below.first == next && below.role != helper:
		return below
	}
	return s.file
}

func covers(comment, task, requirement string) bool {
	task = strings.TrimPrefix(strings.ToLower(task), "t-")
	inMark := false
	for _, field := range strings.FieldsFunc(strings.ToLower(comment), func(r rune) bool { return r <= ' ' || strings.ContainsRune(",;()*", r) }) {
		field = strings.TrimRight(field, ".:")
		if strings.HasSuffix(field, "@covers") {
			inMark = true
			continue
		}
		id, req, ok := strings.Cut(strings.TrimPrefix(field, "t-"), "/")
		inMark = inMark && ok
		if inMark && (len(id) >= 4 || id == task) && strings.HasPrefix(task, id) && strings.EqualFold(req, requirement) {
			return true
		}
	}
	return false
}
