package check

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"surety/internal/disk"
	"surety/internal/git"
	"surety/internal/shell"
)

const (
	// commonTools may run under any command, such as make or npm test.
	commonTools = "go node python3 cargo rustc java cc"
	// versionFiles say, under the home folder, what a version manager's shims run.
	versionFiles = ".rustup/settings.toml .rustup/update-hashes .pyenv/version .tool-versions .config/mise/config.toml .config/go/env"
)

func platform() string { return runtime.GOOS + "/" + runtime.GOARCH }

// toolchain describes the machine as a script sees it: it differs when a
// program that the script names, a common tool or a decisive variable does.
func (e environment) toolchain(ctx context.Context, script string, set map[string]string, entries []git.Entry) string {
	parts := []string{platform()}
	vars := e.with(set)
	for _, pair := range pairs(vars) {
		name, _, _ := strings.Cut(pair, "=")
		if _, configured := set[name]; configured && name != "PATH" || slices.Contains(strings.Fields(decisiveVars), name) {
			parts = append(parts, pair)
		}
	}
	var files []string
	for _, program := range append(shell.Programs(script), strings.Fields(commonTools)...) {
		files = append(files, e.lookPath(program))
	}
	for name := range strings.FieldsSeq(versionFiles) {
		files = append(files, filepath.Join(vars["HOME"], name))
	}
	for _, file := range append(files, e.python(ctx, entries).Sites...) {
		if info, err := os.Stat(file); err == nil {
			parts = append(parts, disk.Real(file), disk.Stamp(info))
		}
	}
	return strings.Join(parts, "\x00")
}

type toolMemo struct {
	once   sync.Once
	python pythonPaths
}

// pythonPaths is where the Python on PATH finds modules.
type pythonPaths struct {
	Sites []string // folders of installed packages
	Paths []string // all folders, those of editable installs among them
}

const pythonProbe = `import json, os, sys
paths = list(sys.path)
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        paths += [os.path.dirname(p) for p in getattr(module, "MAPPING", {}).values()]
print(json.dumps({"Sites": [p for p in sys.path if p.endswith("-packages")], "Paths": paths}))`

// pythonSign returns one of entries that shows them to have Python packages, or
// none. To toolchain, it is as good as all of them.
func pythonSign(entries []git.Entry) []git.Entry {
	for _, e := range entries {
		name := e.Path[strings.LastIndexByte(e.Path, '/')+1:]
		if name == "pyproject.toml" || name == "setup.py" || name == "conftest.py" || strings.HasPrefix(name, "test_") && strings.HasSuffix(name, ".py") {
			return []git.Entry{e}
		}
	}
	return nil
}

// python asks the interpreter, once, and only for a tree with Python packages.
// The answer is not kept for later commands: any .pth file or shim can change it.
func (e environment) python(ctx context.Context, entries []git.Entry) pythonPaths {
	if pythonSign(entries) == nil {
		return pythonPaths{}
	}
	e.memo.once.Do(func() {
		// The interpreter beside pytest is the one that runs the tests.
		python := filepath.Join(filepath.Dir(disk.Real(e.lookPath("pytest"))), "python3")
		if _, err := os.Stat(python); err != nil || !filepath.IsAbs(python) {
			python = e.lookPath("python3")
		}
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, python, "-c", pythonProbe)
		cmd.Dir, cmd.Env = string(filepath.Separator), pairs(e.vars)
		if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &e.memo.python) != nil {
			e.memo.python = pythonPaths{}
		}
	})
	return e.memo.python
}

// editablePaths returns the folders of the checkout that stand for editable
// installs of the user's work tree. Ahead on PYTHONPATH, they make the
// checkout's own code the one that is imported.
func (e environment) editablePaths(ctx context.Context, s *site) []string {
	var paths []string
	for _, path := range e.python(ctx, s.entries).Paths {
		if rel, _ := disk.Within(e.root, disk.Real(path)); filepath.IsAbs(path) && e.isBuilders(path) {
			paths = append(paths, filepath.Join(s.dir, rel))
		}
	}
	return paths
}
