package report

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDeepJSONIsRefused(t *testing.T) {
	for format, start := range map[Format]string{GoJSON: `{"Action":"start","Package":"p"`, JestJSON: `{"testResults":[]`, SARIF: `{"runs":[]`} {
		parse := func(depth int) error {
			_, err := Parse(format, strings.NewReader(start+`,"x":`+strings.Repeat("[", depth-1)+strings.Repeat("]", depth-1)+"}"), "")
			return err
		}
		if at, past := parse(MaxJSONDepth), parse(MaxJSONDepth+1); at != nil || past == nil || !strings.Contains(past.Error(), "nested more than 1000 deep") {
			t.Errorf("%s: %v at the limit, and %v past it", format, at, past)
		}
	}
}

func TestALongLineIsRefused(t *testing.T) {
	line := strings.Repeat("x", MaxLine+1)
	for _, format := range []Format{GoJSON, TAP, Libtest} {
		if _, err := Parse(format, strings.NewReader(line), ""); err == nil || !strings.Contains(err.Error(), "longer than 16 MiB") {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestALargeFileIsRefusedUnread(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "report"))
	if err != nil {
		t.Fatal(err)
	}
	if err := f.Truncate(MaxSize + 1); err != nil {
		t.Fatal(err)
	}
	for _, format := range []Format{GoJSON, JUnit, TAP, Libtest, JestJSON, SARIF} {
		if _, err := Parse(format, f, ""); err == nil || !strings.Contains(err.Error(), "larger than 256 MiB") {
			t.Errorf("%s: %v", format, err)
		}
	}
	if at, err := f.Seek(0, io.SeekCurrent); at != 0 || errors.Join(err, f.Close()) != nil {
		t.Errorf("%d bytes were read: %v", at, err)
	}
}
