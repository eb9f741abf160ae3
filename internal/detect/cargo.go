package detect

import (
	"path"

	"github.com/pelletier/go-toml/v2"
)

func (s *scan) cargoProjects() []Project {
	var projects []Project
	var workspaces []string
	for _, dir := range s.dirsWith("Cargo.toml") {
		var manifest struct{ Workspace *struct{} }
		if err := toml.Unmarshal([]byte(s.read(dir, "Cargo.toml")), &manifest); err != nil {
			s.unreadable(path.Join(dir, "Cargo.toml"), err)
			continue
		}
		if manifest.Workspace != nil {
			workspaces = append(workspaces, dir)
		} else if _, member := nearest(workspaces, dir); member {
			continue
		}
		if s.needs("cargo", "Cargo", dir) {
			projects = append(projects, s.cargoProject(dir, manifest.Workspace != nil))
		}
	}
	return projects
}

func (s *scan) cargoProject(dir string, workspace bool) Project {
	crates := ""
	if workspace {
		crates = "**/"
	}
	// The step also owns target, so that builds are incremental between runs.
	fetch := Step{Run: "cargo fetch", Dir: dir, Inputs: globs(dir, crates+"Cargo.toml"), Keep: globs(dir, "target")}
	if s.exists(dir, "Cargo.lock") {
		fetch.Inputs = append(fetch.Inputs, globs(dir, "Cargo.lock")...)
	} else {
		fetch.Keep = append(fetch.Keep, globs(dir, "Cargo.lock")...)
	}
	test := Check{
		Name: "test", Run: "cargo test --no-fail-fast {units}", Dir: dir, Units: "cargo",
		Tests: add(globs(dir, "**/tests/**", "**/tests.rs", crates+"Cargo.toml", ".cargo/config{,.toml}"),
			s.present(dir, "**/*.snap", "**/{testdata,fixtures}/**")...),
	}
	return Project{Kind: "Cargo", Dir: dir, Setup: []Step{fetch}, Checks: []Check{test.reporting(test.Run, "libtest")}}
}
