package scripted

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func TestAnthropic(t *testing.T) {
	s := New(Say("sub").InSubagent(), Bash("ls"), Say("done"))
	for _, step := range []struct {
		agent, request string
		status         int
		want           string
	}{
		{"", `{"model":"m","messages":[{"role":"user","content":"go"}]}`, 200, `"name":"Bash","input":{"command":"ls"}`},
		{"a1", `{"messages":[{"role":"user","content":[{"type":"text","text":"help"}]}]}`, 200, `"text":"sub"`},
		{"", `{"stream":true,"messages":[{"role":"user","content":"go"},{"role":"assistant","content":[{"type":"tool_use"}]},
			{"role":"user","content":[{"type":"tool_result","content":[{"type":"text","text":"a.txt"}]}]},
			{"role":"system","content":"note"}]}`, 200, "event: content_block_delta\ndata: "},
		{"", `{"messages":[{"role":"user","content":"more"}]}`, 402, "the script has ended"},
	} {
		if err := s.Err(); err != nil {
			t.Fatal(err)
		}
		r, w := httptest.NewRequest(http.MethodPost, "/v1/messages?beta=true", strings.NewReader(step.request)), httptest.NewRecorder()
		r.Header.Set("X-Claude-Code-Agent-Id", step.agent)
		s.ServeHTTP(w, r)
		if w.Code != step.status || !strings.Contains(w.Body.String(), step.want) {
			t.Errorf("%s: got %d %s", step.request, w.Code, w.Body)
		}
	}
	if got, want := s.Heard(), []string{"go", "help", "a.txt\nnote", "more"}; !slices.Equal(got, want) {
		t.Errorf("heard %q, want %q", got, want)
	}
	if s.Err() == nil || s.Left() != 0 {
		t.Errorf("after the script's end: %d left, error %v", s.Left(), s.Err())
	}
}
