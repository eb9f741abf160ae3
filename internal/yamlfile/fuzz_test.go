package yamlfile

import (
	"encoding/binary"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		"Full-Name: a\non: yes\ntags: x\njobs: {a: &a {run: b}, c: {<<: *a}, d: e}\n", `{"env": {"a": "\ud83d\ude00\/"}}`,
		"tags: &a [*a]", "full_name: ! x\n\t\n", "a: 1\n---\nb: 2", "env:\n  a: |\n    b\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got sample
		_, err := Decode("f", []byte(text), &got)
		if placed, ok := errors.AsType[*Error](err); err != nil && (!ok || placed.Line < 0 || placed.Msg == "") {
			t.Fatalf("the error has no place or no cause: %#v", err)
		}
		if err != nil || !utf8.ValidString(text) || strings.ContainsAny(text, "\r\uFEFF") || len(text) > MaxSize/4 {
			return
		}
		var saved sample
		if _, err := Decode("f", []byte(inUTF16(binary.LittleEndian, strings.ReplaceAll(text, "\n", "\r\n"))), &saved); err != nil || !reflect.DeepEqual(saved, got) {
			t.Errorf("%+v, but as Windows saves it %+v, %v", got, saved, err)
		}
	})
}
