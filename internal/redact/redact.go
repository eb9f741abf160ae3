// Package redact finds secrets in text by their shape.
package redact

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// A Secret is a place in a text.
type Secret struct {
	Start, End int
	// What names its kind, as in "an access token".
	What string
	// Certain is false for what is as often a stand-in, such as the password of
	// a test database.
	Certain bool
}

// Find returns the secrets in text, in order. None overlaps another.
func Find(text string) []Secret {
	var found []Secret
	folded := fold(text)
	for _, s := range shapes() {
		found = append(found, s.find(text, folded)...)
	}
	slices.SortStableFunc(found, func(a, b Secret) int { return a.Start - b.Start })
	var merged []Secret
	for _, s := range found {
		if last := len(merged) - 1; last >= 0 && s.Start <= merged[last].End {
			merged[last].End, merged[last].Certain = max(merged[last].End, s.End), merged[last].Certain || s.Certain
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// fold lowers ASCII letters alone, so that every byte keeps its place.
func fold(text string) string {
	b := []byte(text)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}

// Text returns text with Mark in place of each secret. A second pass changes
// nothing, so what was signed or hashed after the first stays valid.
func Text(text string) string {
	// Taking one secret out can bring to light another that was joined to it.
	for found := Find(text); len(found) > 0; found = Find(text) {
		var out strings.Builder
		at := 0
		for _, s := range found {
			out.WriteString(text[at:s.Start] + Mark)
			at = s.End
		}
		text = out.String() + text[at:]
	}
	return text
}

// JSON applies Text to each string of a valid JSON document, and keeps all other bytes.
func JSON(doc []byte) []byte {
	folded := fold(string(doc))
	if !slices.ContainsFunc(shapes(), func(s *shape) bool { return s.mayBeIn(folded) }) {
		return doc
	}
	var out []byte
	for {
		start := bytes.IndexByte(doc, '"')
		if start < 0 {
			return append(out, doc...)
		}
		end := start + 1
		for ; end < len(doc) && doc[end] != '"'; end++ {
			if doc[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(doc))
		out, doc = append(append(out, doc[:start]...), literal(doc[start:end])...), doc[end:]
	}
}

func literal(quoted []byte) []byte {
	var text string
	if json.Unmarshal(quoted, &text) == nil {
		if clean := Text(text); clean != text {
			quoted, _ = json.Marshal(clean) // A string always marshals.
		}
	}
	return quoted
}

// Value returns v, which JSON must be able to hold, with Text applied to its strings.
func Value[T any](v T) (clean T, err error) {
	doc, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(JSON(doc), &clean)
	}
	return clean, err
}
