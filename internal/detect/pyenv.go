package detect

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// pythonEnvironment returns the project with its setup, and the command and
// variables that start pytest there. The command is "" if there is no way.
func (s *scan) pythonEnvironment(dir string, m pyproject) (p Project, run string, env map[string]string) {
	p = Project{Dir: dir}
	install := Step{
		Dir:    dir,
		Inputs: s.present(dir, "pyproject.toml", "setup.py", "setup.cfg", ".python-version"),
		Keep:   globs(dir, ".venv", "**/*.egg-info"),
	}
	// The checkout's code must come before any copy that is installed.
	importPath := map[string]string{"PYTHONPATH": "."}
	if len(s.glob(dir, "src/**/*.py")) > 0 {
		importPath["PYTHONPATH"] = "src:."
		if !s.exists(dir, "src/__init__.py") && !s.mentions(s.glob(dir, "**/{test_*,*_test,conftest}.py"), "from src", "import src", "from tests", "import tests") {
			importPath["PYTHONPATH"] = "src"
		}
	}
	switch {
	case s.exists(dir, "uv.lock") && s.Has("uv"):
		p.Kind, run = "pytest (uv)", "uv run --no-sync pytest"
		install.Run, install.Inputs = "uv sync --frozen"+uvFlags(m), append(install.Inputs, globs(dir, "uv.lock")...)
		if !strings.Contains(s.read(dir, "uv.lock"), `name = "pytest"`) {
			install.Run += " && uv pip install pytest"
		}
	case s.Has("poetry") && (s.exists(dir, "poetry.lock") || strings.Contains(s.read(dir, "pyproject.toml"), "[tool.poetry")):
		p.Kind, run, env = "pytest (Poetry)", "poetry run pytest", map[string]string{"POETRY_VIRTUALENVS_IN_PROJECT": "true"}
		install.Run, install.Env = "poetry install --no-interaction"+poetryFlags(m), env
		install.Inputs = append(install.Inputs, s.present(dir, "poetry.lock")...)
	case s.Has("pytest") && !s.hasVenv(dir):
		p.Kind = "pytest"
		return p, "pytest", importPath
	default:
		python := "python3"
		if !s.Has(python) && s.Has("python") {
			python = "python"
		}
		if !s.needs(python, "Python", dir) {
			return p, "", nil
		}
		p.Kind, run = "pytest (pip)", ".venv/bin/python -m pytest"
		pip, requirements := s.pipInstall(dir, m)
		install.Run, install.Inputs = python+" -m venv --clear .venv && "+pip, append(install.Inputs, requirements...)
		if !strings.Contains(pip, " -e ") {
			env = importPath
		}
		if len(install.Inputs) == 0 {
			install.Inputs = globs(dir, "requirements*.txt")
		}
	}
	p.Setup = []Step{install}
	return p, run, env
}

func uvFlags(m pyproject) string {
	flags := ""
	if m.Tool.UV.Workspace != nil {
		flags = " --all-packages"
	}
	if group, extra := m.pytestHome(); group != "" {
		flags += " --group " + quote(group)
	} else if extra != "" {
		flags += " --extra " + quote(extra)
	}
	return flags
}

func poetryFlags(m pyproject) string {
	for _, name := range slices.Sorted(maps.Keys(m.Tool.Poetry.Group)) {
		if g := m.Tool.Poetry.Group[name]; g.Optional && g.Dependencies.Pytest != nil {
			return " --with " + quote(name)
		}
	}
	if _, extra := m.pytestHome(); extra != "" {
		return " --extras " + quote(extra)
	}
	return ""
}

// hasVenv reports whether the user keeps the project's dependencies apart, in
// which case the pytest on PATH is unlikely to see them.
func (s *scan) hasVenv(dir string) bool {
	return slices.ContainsFunc(s.Ignored, func(entry string) bool {
		// A venv ignores its own contents, so git may list those and not the folder.
		if !within(dir, entry) {
			return false
		}
		name, _, isDir := strings.Cut(relative(dir, entry), "/")
		_, err := fs.Stat(s.FS, path.Join(dir, name, "pyvenv.cfg"))
		return isDir && (err == nil || name == ".venv" || name == "venv")
	})
}

// pipInstall returns the command that fills .venv, and the files that it reads.
func (s *scan) pipInstall(dir string, m pyproject) (run string, inputs []string) {
	const pip = ".venv/bin/python -m pip install --quiet"
	run = pip + " pytest"
	group, extra := m.pytestHome()
	if group != "" {
		// The pip that comes with Python may be too old to know of groups.
		run = pip + " --upgrade pip && " + run + " --group " + quote(group)
	}
	if extra != "" {
		run += " -e " + quote(".["+extra+"]")
	} else if m.Project != nil || m.BuildSystem != nil || s.exists(dir, "setup.py") {
		run += " -e ."
	}
	for _, choices := range [][]string{
		{"requirements.txt", "requirements/base.txt"},
		{
			"requirements-test.txt", "requirements_test.txt", "test-requirements.txt", "tests/requirements.txt",
			"requirements/test.txt", "requirements/tests.txt", "requirements/testing.txt",
			"requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt", "requirements/dev.txt",
		},
	} {
		if file := s.first(dir, choices...); file != "" {
			run += " -r " + file
		}
	}
	// One file of requirements often includes another.
	return run, s.present(dir, "*requirements*.txt", "requirements/*.txt", "tests/requirements.txt")
}
