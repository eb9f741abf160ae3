package check

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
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

// A toolchain is the machine as a script sees it: the decisive variables, and the
// files of the programs that the script names and of the common tools.
type toolchain struct{ facts, files []string }

// stamped differs as soon as one of the files is replaced.
func (t toolchain) stamped() string {
	parts := slices.Clone(t.facts)
	for _, file := range t.files {
		if info, err := os.Stat(file); err == nil {
			parts = append(parts, disk.Real(file), disk.Stamp(info))
		}
	}
	return strings.Join(parts, "\x00")
}

// portable is the same on two machines that have the same programs, wherever
// and whenever they were installed. It reads them all.
func (t toolchain) portable() string {
	h := sha256.New()
	add := func(path string) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return
		} else if f, err := os.Open(path); err != nil {
			fmt.Fprint(h, disk.Stamp(info))
		} else {
			n, err := io.Copy(h, f)
			fmt.Fprint(h, n, err, f.Close())
		}
	}
	fmt.Fprintf(h, "%q", t.facts)
	for _, file := range t.files {
		add(file)
		// The names in a folder of packages hold their versions.
		entries, _ := os.ReadDir(file)
		for _, e := range entries {
			if e.Name() != "__pycache__" {
				fmt.Fprintf(h, "%q", e.Name())
				add(filepath.Join(file, e.Name()))
			}
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}

func (e environment) toolchain(ctx context.Context, script string, set map[string]string, entries []git.Entry) toolchain {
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
	return toolchain{parts, append(files, e.python(ctx, entries).Sites...)}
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
