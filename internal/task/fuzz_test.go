package task

import (
	"encoding/json"
	"testing"
)

func FuzzContractSurvivesItsFile(f *testing.F) {
	f.Add([]byte("title: Greet\nkind: FIX\nscope: ./a/\nrequires:\n- {proof: {test: a, red: true}}\n- {id: R1, text: ' b', proof: {file: a, contains: \"x\\n y\"}}\n"))
	f.Add([]byte(`{"title": "no", "requires": [{"proof": {"untouched": "a/**"}}, {"proof": {"check": "test"}}, {"proof": {"person": "! looks"}}]}`))
	for _, text := range []string{`\n a`, `\ta\n`, ` a\nb`, `\n`, `a\r\nb`, `a\u2028b\n`, `\u0085`, `\ufeff`, `a\n\t\nb`, `~`, `<<`} {
		f.Add([]byte(`{"title": "a` + text + `b", "intent": "` + text + `", "requires": [{"proof": {"file": "a", "contains": "` + text + `"}}]}`))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		read := func(data []byte) (*Draft, error) {
			d, err := Parse("f", data)
			if err != nil {
				return nil, err
			}
			return d, d.settle([]string{"test"})
		}
		d, err := read(data)
		if err != nil {
			return
		}
		file := Format(d.Contract)
		again, err := read([]byte(file))
		if err != nil {
			t.Fatalf("%s\nis refused: %v", file, err)
		}
		want, _ := json.Marshal(d.Contract) // Strings and lists always marshal.
		if got, _ := json.Marshal(again.Contract); string(got) != string(want) {
			t.Errorf("%s\ncame back as\n%s", want, got)
		}
	})
}
