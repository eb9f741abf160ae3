package testcode

import "strings"

// DocTests returns the examples in a Rust file's doc comments as a file of
// their own, each line in its place.
func DocTests(f File) File {
	code := func(src []byte) []byte {
		lines, _ := docExamples(plain(src))
		return []byte(strings.Join(lines, "\n"))
	}
	return File{Path: f.Path, Old: code(f.Old), New: code(f.New)}
}

// docExamples returns the lines of text with all but the code of its examples
// blanked, and a form of those examples that changes only if they do. The form
// has the opening fences, which say whether an example runs.
func docExamples(text string) (lines []string, meaning string) {
	var form strings.Builder
	inside := false
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.TrimSpace(line)
		isDoc, code := hasAnyPrefix(line, "/// //!"), ""
		if isDoc {
			code = strings.TrimSpace(line[len("///"):])
		}
		isFence := hasAnyPrefix(code, "``` ~~~")
		if inside = inside != isFence; inside && code != "" {
			form.WriteString(code + "\n")
		}
		if !inside || isFence {
			code = ""
		}
		lines = append(lines, strings.TrimPrefix(code, "# "))
	}
	return lines, form.String()
}

// docPart is the doc comment from start to end, which may be empty.
func (s *source) docPart(key string, start, end int) part {
	_, meaning := docExamples(s.text[start:end])
	return part{key, meaning, edit{start, end, s.text[start:end]}}
}

// moduleDoc is the comment that documents the file itself.
func (s *source) moduleDoc() part {
	start, end := 0, 0
	for _, c := range s.comments {
		// Only attributes of the file can come before it.
		if at := s.tokenAfter(c); strings.HasPrefix(s.text[c.start:], "//!") && (at == 0 || s.at(s.token(at-1).mate-1) == "!" && s.token(at-1).parent < 0) {
			if end == 0 {
				start = c.start
			}
			end = min(c.start+lineLength(s.text[c.start:])+1, len(s.text))
		}
	}
	return s.docPart("//!", start, end)
}

// restoreDocs puts back the doc comments that had examples, where those changed.
func restoreDocs(old, now []part) []edit {
	tested := map[string]bool{}
	for _, p := range old {
		tested[p.key] = tested[p.key] || p.meaning != ""
	}
	only := func(parts []part) (kept []part) {
		for _, p := range parts {
			if tested[p.key] {
				kept = append(kept, p)
			}
		}
		return kept
	}
	return restore(only(old), only(now), func(int) (edit, bool) { return edit{}, false })
}
