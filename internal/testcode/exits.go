package testcode

// findExits records the statements that leave a function, or the process,
// while an assertion is still to come.
func (s *source) findExits(units map[*block]*expectations) {
	// next holds the first assertion at or after each token.
	next := make([]int, len(s.tokens)+1)
	next[len(s.tokens)] = len(s.tokens)
	for i := len(s.tokens) - 1; i >= 0; i-- {
		next[i] = next[i+1]
		if _, ok := s.assertionAt(i); ok {
			next[i] = i
		}
	}
	for i := range s.tokens {
		var last int
		switch {
		case s.is(i, "return continue") && s.at(i-1) != "." && s.at(i+1) != ":":
			last = s.functionEnd(i)
		case s.is(i, "Exit exit _exit Goexit") && (s.is(i-2, "os process sys System runtime") || s.lang == shell):
			last = s.owners[i].last
		case s.lang == python && s.is(i, "raises assertRaises suppress") && s.at(s.lineStart(i)) == "with":
			// The first error ends the block, and the test passes.
			last = s.indentEnd(i)
		default:
			continue
		}
		if !s.leavesFailing(i) && next[s.lineEnd(i)+1] <= last {
			e := units[s.owners[i].unit()]
			e.exits = append(e.exits, i)
		}
	}
}

// leavesFailing reports whether the exit at i follows a reported failure or
// passes an error on, and so hides nothing.
func (s *source) leavesFailing(i int) bool {
	open := s.tokens[i].parent
	reported := s.lang == golang && s.at(i+1) == "}" && s.token(open).parent >= 0 && s.find(max(open, i-maxStatement), i, goFailures) >= 0
	return reported || s.find(i, min(s.lineEnd(i), i+4), "err error Err") >= 0
}

// functionEnd returns the last token of the function around i, which may be a
// callback that has no block of its own.
func (s *source) functionEnd(i int) int {
	open := s.tokens[i].parent
	for range maxDepth {
		if open < s.owners[i].first || s.lang == shell {
			break
		}
		if !s.isControlBlock(open) {
			return s.end(open)
		}
		open = s.tokens[open].parent
	}
	return s.owners[i].last
}

func (s *source) isControlBlock(open int) bool {
	i := open - 1
	for n := 0; n < maxStatement && i > s.tokens[open].parent; n++ {
		switch {
		case s.is(i, "if else for while switch select try catch finally match loop do"), s.lang == rust && s.at(i) == "=>":
			return true
		case s.is(i, "func function fn fun => -> |"):
			return false
		}
		if i = min(i, s.tokens[i].mate); s.tokens[i].leads && !s.is(i-1, "&& ||") {
			break
		}
		i--
	}
	return false
}
