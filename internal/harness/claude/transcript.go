package claude

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
)

// Model is the model behind the newest answer in the transcript's last few
// megabytes. It is "" until the session's first answer, which is written down
// before the tool call that it makes.
func (Adapter) Model(transcript string) string {
	info, err := os.Stat(transcript)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(transcript)
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	// The short tail is enough unless a large tool result follows the answer.
	for _, size := range []int64{64 << 10, 4 << 20} {
		tail := make([]byte, min(size, info.Size()))
		n, _ := f.ReadAt(tail, info.Size()-int64(len(tail))) // Whatever could be read will do.
		if model := newestModel(tail[:n]); model != "" || size >= info.Size() {
			return model
		}
	}
	return ""
}

func newestModel(tail []byte) string {
	for _, line := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
		var entry struct {
			Type      string `json:"type"`
			Sidechain bool   `json:"isSidechain"`
			Message   struct {
				Model string `json:"model"`
			} `json:"message"`
		}
		if !bytes.Contains(line, []byte(`"model"`)) || json.Unmarshal(line, &entry) != nil {
			continue
		}
		// Claude Code files its own error messages under the model "<synthetic>".
		if m := entry.Message.Model; entry.Type == "assistant" && !entry.Sidechain && m != "" && m != "<synthetic>" {
			return m
		}
	}
	return ""
}
