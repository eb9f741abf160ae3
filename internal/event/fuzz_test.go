package event

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestDeepDataIsRefused(t *testing.T) {
	for depth, ok := range map[int]bool{MaxDepth: true, MaxDepth + 1: false, 100_000: false} {
		data := strings.Repeat("[", depth) + strings.Repeat("]", depth)
		_, _, formatErr := Format(Header{}, "", []byte(data))
		_, parseErr := Parse(frame(`{"v":1,"body_digest":"%s"}`, `{"salt":"","data":`+data+`}`))
		for _, err := range []error{formatErr, parseErr} {
			if (err == nil) != ok || !ok && !strings.Contains(err.Error(), "nested more than 64 deep") {
				t.Errorf("%d deep: %v", depth, err)
			}
		}
	}
}

// FuzzParse frames its input with true digests, or little would get past them.
func FuzzParse(f *testing.F) {
	f.Add(`{"v":1,"type":"verdict","body_digest":"@"}`, `{"salt":"s","data":{"tree":"a","flags":[{}]}}`)
	f.Add(`{"v":1,"type":"answer","seen":[{"seq":1}],"body_digest":"@"}`, `{"data":{"question":null}}`)
	f.Add(`{"v":1,"time":"2030-01-02T03:04:05Z"}`, `null`)
	f.Fuzz(func(t *testing.T, header, body string) {
		header = strings.Replace(header, "@", string(Sum([]byte(body))), 1)
		line := framed{Sum([]byte(header)), []byte(header), []byte(body)}.line()
		for _, line := range [][]byte{line, []byte(body)} {
			e, err := Parse(line)
			if err != nil {
				continue
			}
			if keys, _ := e.Filing(); e.Data == nil && keys != nil || e.Data != nil && !json.Valid(e.Data) || e.V != Version {
				t.Errorf("accepted as %+v", e)
			}
			if bare, err := Parse(Withdraw(line)); err != nil || bare.ID != e.ID || bare.Data != nil || !reflect.DeepEqual(bare.Header, e.Header) {
				t.Errorf("withdrawn, it is %+v, %v", bare, err)
			}
		}
	})
}

func FuzzFormat(f *testing.F) {
	for _, kind := range []string{TypeVerdict, TypeTurn, TypeRequest, TypeAnswer, TypeReceipt, "later"} {
		f.Add(kind, []byte("{\"tree\": \"<\u2028>\",\n\"checks\":[{}]}"))
	}
	f.Fuzz(func(t *testing.T, kind string, data []byte) {
		written, line, err := Format(Header{Type: kind}, "salt", data)
		if err != nil {
			return
		}
		read, err := Parse(line)
		if err != nil || read.ID != written.ID || bytes.ContainsAny(line, "\n\x00") {
			t.Fatalf("%s\nread as %+v, %v", line, read, err)
		}
		if _, again, err := Format(Header{Type: kind}, "salt", read.Data); err != nil || !bytes.Equal(again, line) {
			t.Errorf("%s\nwas written again as\n%s: %v", line, again, err)
		}
	})
}
