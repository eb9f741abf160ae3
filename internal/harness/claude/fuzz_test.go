package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"surety/internal/harness"
)

func FuzzTranslate(f *testing.F) {
	files, _ := filepath.Glob("testdata/*.json") // The pattern is well formed.
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Adapter{}.Translate(data)
		switch tool := p.Tool; {
		case err != nil && p.Kind != harness.Other, err == nil && !json.Valid(data):
			t.Errorf("got %+v, %v", p, err)
		case (p.Kind == harness.ToolDone || p.Kind == harness.ToolStart) == reflect.DeepEqual(tool, harness.Tool{}):
			t.Errorf("the kind and the tool disagree: %+v", p)
		case tool.Exit != nil && (tool.Kind != harness.Shell || tool.Outcome == harness.Unknown || tool.Outcome == harness.OK && *tool.Exit != 0):
			t.Errorf("the exit status does not fit: %+v", tool)
		}
		if reply := (Adapter{}).Reply(p, harness.Answer{Block: p.LastMessage, Notice: string(data)}); reply != nil && !json.Valid(reply) {
			t.Errorf("the reply is %s", reply)
		}
	})
}

func FuzzTranscript(f *testing.F) {
	const answer = `{"type":"assistant","message":{"model":"m"}}`
	f.Add(`{"type":"assistant","message":{"model":"<synthetic>"}}` + "\n" + `{"type":"assistant","isSidechain":true,"message":{"model":"x"}}`)
	f.Add(answer[5:] + "\n" + answer)
	f.Fuzz(func(t *testing.T, text string) {
		alone := newestModel([]byte(text))
		if got := newestModel([]byte(text + "\n" + answer)); got != "m" || alone == "<synthetic>" {
			t.Errorf("alone %q, and before an answer %q", alone, got)
		}
		if got := newestModel([]byte(answer + "\n" + text)); alone == "" && got != "m" || alone != "" && got != alone {
			t.Errorf("alone %q, and after an answer %q", alone, got)
		}
	})
}
