package hook_test

import (
	"io"
	"strings"
	"testing"

	"surety/internal/hook"
)

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestAHookFailsOpen(t *testing.T) {
	for want, in := range map[string]io.Reader{
		"internal error: boom":       readerFunc(func([]byte) (int, error) { panic("boom") }),
		"nested more than 1000 deep": strings.NewReader(`{"tool_response":` + strings.Repeat("[", 1000)),
		"over the limit of 64 MiB":   readerFunc(func(p []byte) (int, error) { return len(p), nil }),
	} {
		var out, errOut strings.Builder
		hook.Run(t.Context(), "claude", in, &out, &errOut)
		if out.Len() > 0 || !strings.Contains(errOut.String(), want) {
			t.Errorf("%s: the harness got %q and the log %q", want, &out, &errOut)
		}
	}
}
