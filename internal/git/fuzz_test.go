package git

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"
)

func FuzzRecords(f *testing.F) {
	f.Add("a\x00\x00b\tc\n\x00")
	f.Fuzz(func(t *testing.T, out string) {
		if items := records([]byte(out)); out != "" && string(joinRecords(items)) != strings.TrimSuffix(out, "\x00")+"\x00" {
			t.Errorf("got %q", items)
		}
	})
}

func FuzzLinks(f *testing.F) {
	f.Add("a b\n", []byte("\x00tree \x00"))
	f.Fuzz(func(t *testing.T, name string, raw []byte) {
		for _, id := range slices.Concat(links("tree", raw, 20), links("commit", raw, 20)) {
			if !isID(id) {
				t.Errorf("%q is no id", id)
			}
		}
		id := slices.Concat(raw, make([]byte, 20))[:20]
		entry, want := "100644 "+strings.ReplaceAll(name, "\x00", "")+"\x00"+string(id), hex.EncodeToString(id)
		if got := links("tree", []byte(entry+entry), 20); !slices.Equal(got, []string{want, want}) {
			t.Errorf("got %q, want %s twice", got, want)
		}
	})
}
