package nesting

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzCheckAgreesWithADecoder(f *testing.F) {
	for _, seed := range []string{`1`, `[[],[],[[]]]`, `{"[[[":"\"[[[","a\\":[{}]}`, `["]]]",[[1]]]`, `[[["\`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		depth, deepest := 0, 0
		in := json.NewDecoder(bytes.NewReader(data))
		in.UseNumber()
		for token, err := in.Token(); err == nil; token, err = in.Token() {
			switch token {
			case json.Delim('['), json.Delim('{'):
				depth++
			case json.Delim(']'), json.Delim('}'):
				depth--
			}
			deepest = max(deepest, depth)
		}
		if deepest > 0 && Check(data, deepest-1) == nil {
			t.Errorf("%d levels pass a limit of one less", deepest)
		}
		if json.Valid(data) && Check(data, deepest) != nil {
			t.Errorf("%d levels do not pass a limit of as many", deepest)
		}
	})
}
