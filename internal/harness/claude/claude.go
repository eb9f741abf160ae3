// Package claude adapts Claude Code's hooks and settings files.
package claude

import (
	"os"
	"os/exec"
	"path/filepath"

	"surety/internal/harness"
)

// Adapter is the [harness.Adapter] for Claude Code.
type Adapter struct{}

var _ harness.Adapter = Adapter{}

// Name is "claude".
func (Adapter) Name() string { return "claude" }

// Project is the folder in which Claude Code was started.
func (Adapter) Project() string { return os.Getenv("CLAUDE_PROJECT_DIR") }

// InUse reports whether Claude Code is running us, is on PATH, or has left its
// files in root or in the user's home.
func (Adapter) InUse(root string) bool {
	if os.Getenv("CLAUDECODE") != "" {
		return true
	}
	for _, path := range []string{filepath.Join(root, ".claude"), filepath.Join(root, "CLAUDE.md"), userDir()} {
		if _, err := os.Stat(path); err == nil {
			return true
		}
	}
	_, err := exec.LookPath("claude")
	return err == nil
}

// userDir is the folder of the user's own settings, or "" without a home.
func userDir() string {
	if dir := os.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return dir
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".claude")
}
