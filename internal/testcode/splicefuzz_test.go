package testcode

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzSplice(f *testing.F) {
	for i, c := range spliceCases {
		f.Add(uint(i), c.file().Old, c.file().New)
	}
	f.Fuzz(func(t *testing.T, i uint, old, now []byte) {
		c := spliceCases[i%uint(len(spliceCases))]
		got, changed := Splice(File{c.path, old, now}, c.name)
		switch {
		case !changed && !bytes.Equal(got, now):
			t.Errorf("unchanged, yet %q", got)
		case changed && c.path == "package.json" && !json.Valid(got):
			t.Errorf("no longer JSON: %q", got)
		case len(got) > 4*(len(old)+len(now))+100:
			t.Errorf("grew to %d bytes", len(got))
		}
	})
}
