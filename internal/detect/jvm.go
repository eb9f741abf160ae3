package detect

import (
	"io/fs"
	"path"
)

type jvmTool struct {
	kind, program, wrapper, args, report string
	manifests, config                    []string
}

func (s *scan) jvmProjects() []Project {
	var projects []Project
	var roots []string
	for _, tool := range []jvmTool{{
		kind: "Maven", program: "mvn", wrapper: "mvnw", args: " --batch-mode --fail-at-end test",
		report:    "junit:**/target/surefire-reports/TEST-*.xml",
		manifests: []string{"pom.xml"}, config: []string{"**/src/test/**", "**/pom.xml", ".mvn/*.config"},
	}, {
		kind: "Gradle", program: "gradle", wrapper: "gradlew", args: " test --continue --no-build-cache --no-daemon",
		report:    "junit:**/build/test-results/**/TEST-*.xml",
		manifests: []string{"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"},
		config:    []string{"**/src/{test*,*Test}/**", "**/*.gradle{,.kts}", "gradle.properties"},
	}} {
		for _, dir := range s.dirsWith(tool.manifests...) {
			if _, module := nearest(roots, dir); module {
				continue
			}
			roots = append(roots, dir)
			if len(s.glob(dir, tool.config[0])) == 0 {
				s.note("Left out the %s project in %s, which has no tests.", tool.kind, place(dir))
			} else if program := s.jvmProgram(tool, dir); program != "" {
				test := Check{Name: "test", Run: program + tool.args, Dir: dir, Tests: globs(dir, tool.config...)}
				projects = append(projects, Project{Kind: tool.kind, Dir: dir, Checks: []Check{test.reporting(test.Run, tool.report)}})
			}
		}
	}
	return projects
}

// jvmProgram returns the project's wrapper, else the installed tool, else "".
func (s *scan) jvmProgram(tool jvmTool, dir string) string {
	if !s.exists(dir, tool.wrapper) {
		if s.needs(tool.program, tool.kind, dir) {
			return tool.program
		}
		return ""
	}
	// A wrapper committed from Windows is often not executable.
	if info, err := fs.Stat(s.FS, path.Join(dir, tool.wrapper)); err == nil && info.Mode()&0o100 == 0 {
		return "bash " + tool.wrapper
	}
	return "./" + tool.wrapper
}
