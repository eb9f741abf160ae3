package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"surety/internal/disk"
)

// A cache is a place that tools write outside the project.
type cache struct {
	tools string // one of these on PATH means that it is needed
	path  string
	file  bool
}

// Caches returns the tool caches that ordinary Go, Node, Python, Rust and JVM
// suites write when run with env. A rule needs its path to exist, so Caches
// creates those of the tools on env's PATH. It never returns a folder that holds
// the home folder or Surety's own cache, whatever env says.
func Caches(env []string) []string {
	e := environ(env)
	home := cmp.Or(e.get("HOME"), e.get("USERPROFILE"))
	ours := under(cmp.Or(e.get("XDG_CACHE_HOME"), under(home, ".cache")), "surety")
	var paths []string
	for _, c := range knownCaches(e, home) {
		_, holdsHome := disk.Within(c.path, home)
		_, holdsOurs := disk.Within(c.path, ours)
		if filepath.IsAbs(c.path) && !holdsHome && !holdsOurs && c.ensure(e) {
			paths = append(paths, filepath.Clean(c.path))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func knownCaches(e environ, home string) []cache {
	at := func(variable, base, rest string) string { return cmp.Or(e.get(variable), under(base, rest)) }
	var (
		caches = at("XDG_CACHE_HOME", home, ".cache")
		data   = at("XDG_DATA_HOME", home, ".local/share")
		state  = at("XDG_STATE_HOME", home, ".local/state")
		cargo  = at("CARGO_HOME", home, ".cargo")
		pnpm   = at("PNPM_HOME", data, "pnpm")
		goFile = settings(at("GOENV", at("XDG_CONFIG_HOME", home, ".config"), "go/env"))
		npmrc  = settings(under(home, ".npmrc"))
	)
	goEnv := func(name string) string { return cmp.Or(e.get(name), goFile.get(name)) }
	goPath, _, _ := strings.Cut(cmp.Or(goEnv("GOPATH"), under(home, "go")), string(filepath.ListSeparator))
	return []cache{
		{tools: "go", path: cmp.Or(goEnv("GOCACHE"), under(caches, "go-build"))},
		{tools: "go", path: cmp.Or(goEnv("GOMODCACHE"), under(goPath, "pkg/mod"))},
		{tools: "go", path: under(goPath, "pkg/sumdb")},
		{tools: "go", path: goEnv("GOTMPDIR")},
		// Projects pin these two and run them by path or through "go tool".
		{tools: "go", path: at("GOLANGCI_LINT_CACHE", caches, "golangci-lint")},
		{tools: "go", path: at("STATICCHECK_CACHE", caches, "staticcheck")},

		{tools: "npm", path: cmp.Or(e.get("npm_config_cache"), e.get("NPM_CONFIG_CACHE"), npmrc.get("cache"), under(home, ".npm"))},
		{tools: "node", path: under(caches, "node-gyp")},
		{tools: "corepack", path: at("COREPACK_HOME", caches, "node/corepack")},
		// Given only its store, pnpm finds its home read-only and makes a store in the checkout.
		{tools: "pnpm corepack", path: cmp.Or(e.get("npm_config_store_dir"), npmrc.get("store-dir"), pnpm)},
		{tools: "pnpm corepack", path: under(caches, "pnpm")},
		{tools: "pnpm corepack", path: under(state, "pnpm")},
		{tools: "yarn corepack", path: at("YARN_CACHE_FOLDER", caches, "yarn")},
		{tools: "yarn corepack", path: at("YARN_GLOBAL_FOLDER", home, ".yarn/berry")},
		{tools: "yarn corepack", path: under(e.get("XDG_DATA_HOME"), "yarn/berry")},
		{tools: "bun", path: at("BUN_INSTALL_CACHE_DIR", home, ".bun/install/cache")},
		{tools: "deno", path: at("DENO_DIR", caches, "deno")},
		{tools: "node", path: under(caches, "prisma")},
		{path: at("PLAYWRIGHT_BROWSERS_PATH", caches, "ms-playwright")},
		{path: at("CYPRESS_CACHE_FOLDER", caches, "Cypress")},
		{path: at("PUPPETEER_CACHE_DIR", caches, "puppeteer")},

		{tools: "pip pip3 python3", path: at("PIP_CACHE_DIR", caches, "pip")},
		{tools: "uv", path: at("UV_CACHE_DIR", caches, "uv")},
		{tools: "uv", path: at("UV_PYTHON_INSTALL_DIR", data, "uv/python")},
		{tools: "uv", path: at("UV_TOOL_DIR", data, "uv/tools")},
		{tools: "poetry", path: at("POETRY_CACHE_DIR", caches, "pypoetry")},
		{tools: "poetry tox nox virtualenv", path: under(data, "virtualenv")},
		{tools: "poetry tox nox virtualenv", path: under(caches, "virtualenv")},
		{tools: "pdm", path: at("PDM_CACHE_DIR", caches, "pdm")},
		{tools: "pre-commit", path: at("PRE_COMMIT_HOME", caches, "pre-commit")},
		{path: under(at("PYENV_ROOT", home, ".pyenv"), "shims")},

		{tools: "cargo", path: under(cargo, "registry")},
		{tools: "cargo", path: under(cargo, "git")},
		{tools: "cargo", path: under(cargo, ".package-cache"), file: true},
		{tools: "cargo", path: under(cargo, ".package-cache-mutate"), file: true},
		{tools: "cargo", path: e.get("CARGO_TARGET_DIR")},
		{tools: "sccache", path: at("SCCACHE_DIR", caches, "sccache")},
		{tools: "ccache", path: at("CCACHE_DIR", caches, "ccache")},

		// The project's wrapper script is enough to run Maven or Gradle.
		{tools: "java", path: under(home, ".m2/repository")},
		{tools: "java", path: under(at("MAVEN_USER_HOME", home, ".m2"), "wrapper")},
		{tools: "java", path: at("GRADLE_USER_HOME", home, ".gradle")},
		{tools: "sbt", path: under(home, ".sbt/boot")},
		{tools: "sbt", path: under(home, ".ivy2")},
		{tools: "sbt", path: at("COURSIER_CACHE", caches, "coursier")},
	}
}

// ensure reports whether c exists, after creating it if a tool needs it.
func (c cache) ensure(e environ) bool {
	if _, err := os.Stat(c.path); err == nil {
		return true
	}
	needed := slices.ContainsFunc(strings.Fields(c.tools), func(tool string) bool {
		_, err := e.lookPath("/", tool)
		return err == nil
	})
	if c.file {
		return needed && os.MkdirAll(filepath.Dir(c.path), 0o755) == nil && os.WriteFile(c.path, nil, 0o644) == nil
	}
	return needed && os.MkdirAll(c.path, 0o755) == nil
}

// under is filepath.Join, except that nothing lies under an unknown base.
func under(base, rest string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, rest)
}

// settings reads a file of NAME=value lines. A missing one has none.
func settings(path string) (e environ) {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if name, value, ok := strings.Cut(line, "="); ok {
			e = append(e, strings.TrimSpace(name)+"="+strings.TrimSpace(value))
		}
	}
	return e
}
