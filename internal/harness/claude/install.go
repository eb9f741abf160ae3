package claude

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"surety/internal/harness"
	"surety/internal/harness/hookfile"
	"surety/internal/shell"
)

const (
	localSettings  = ".claude/settings.local.json"
	sharedSettings = ".claude/settings.json"

	arguments     = " hook claude"
	sharedCommand = "command -v surety >/dev/null 2>&1 || exit 0; surety" + arguments
	// label shows while a hook runs, and marks it as ours whatever the binary is called.
	label = "Surety"
	// watchedTools leaves out the tools that only read, so that they cost nothing.
	watchedTools = "^(Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit|Skill|mcp__.+)$"
)

// Install adds Surety's hooks to the user's own settings for the project, or
// with shared to the committed ones. Hooks from an earlier Install are updated.
func (Adapter) Install(root, program string, shared bool) (harness.Change, error) {
	name, command := localSettings, shell.Quote(filepath.ToSlash(program))+arguments
	if shared {
		name, command = sharedSettings, sharedCommand
	}
	run := hookfile.Handler{Type: "command", Command: command, StatusMessage: label}
	patient := run
	patient.Timeout = 10 // SessionEnd would otherwise get a second and a half.
	return set(root, name, []hookfile.Hook{
		{Event: "SessionStart", Handler: run},
		{Event: "UserPromptSubmit", Handler: run},
		{Event: "PreToolUse", Matcher: watchedTools, Handler: run},
		{Event: "PostToolUse", Matcher: watchedTools, Handler: run},
		{Event: "PostToolUseFailure", Matcher: watchedTools, Handler: run},
		{Event: "Stop", Handler: run},
		{Event: "StopFailure", Handler: run},
		{Event: "SessionEnd", Handler: patient},
	})
}

// Uninstall takes Surety's hooks out of both settings files and lists those
// that changed. A fault in one file does not keep it from the other.
func (Adapter) Uninstall(root string) (changes []harness.Change, err error) {
	for _, name := range []string{localSettings, sharedSettings} {
		change, fault := set(root, name, nil)
		if err = errors.Join(err, fault); change.Changed {
			changes = append(changes, change)
		}
	}
	return changes, err
}

func set(root, name string, hooks []hookfile.Hook) (harness.Change, error) {
	f, err := hookfile.Open(root, name)
	if err != nil {
		return harness.Change{Path: name}, err
	}
	if err := f.Set(hooks, isOurs); err != nil {
		return harness.Change{Path: name}, err
	}
	return f.Save()
}

// Installed lists Surety's hooks in both settings files. It also returns an
// error if either cannot be parsed, or if the settings switch all hooks off.
func (Adapter) Installed(root string) (hooks []harness.Hook, err error) {
	// The most specific file that mentions disableAllHooks decides.
	var disabledBy string
	note := func(f *hookfile.File, name string) {
		if disabled, ok := f.Bool("disableAllHooks"); disabled {
			disabledBy = name
		} else if ok {
			disabledBy = ""
		}
	}
	if dir := userDir(); dir != "" {
		if f, fault := hookfile.Open(dir, "settings.json"); fault == nil {
			note(f, filepath.Join(dir, "settings.json"))
		}
	}
	for _, name := range []string{sharedSettings, localSettings} {
		f, fault := hookfile.Open(root, name)
		if fault != nil {
			err = errors.Join(err, fault)
			continue
		}
		note(f, name)
		for _, h := range f.Hooks() {
			if isOurs(h.Handler) {
				hooks = append(hooks, harness.Hook{Path: name, Event: h.Event, Command: h.Command})
			}
		}
	}
	if disabledBy != "" {
		err = errors.Join(err, fmt.Errorf("%s sets disableAllHooks, so Claude Code runs no hook; remove that setting", disabledBy))
	}
	return hooks, err
}

// isOurs knows a hook by its label, or by a bare call of surety that someone
// typed in. The arguments alone prove nothing: other tools take the same.
func isOurs(h hookfile.Handler) bool {
	program, ok := strings.CutSuffix(h.Command, arguments)
	bare := strings.Trim(program, "'")
	oneWord := !strings.Contains(program, " ") || shell.Quote(bare) == program
	return ok && (h.StatusMessage == label || oneWord && path.Base(bare) == "surety")
}
