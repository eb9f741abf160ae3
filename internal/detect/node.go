package detect

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

// A nodePackage is a folder with a package.json.
type nodePackage struct {
	dir string

	Name, Main, PackageManager                                            string
	Scripts                                                               map[string]string
	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]string
	Workspaces, Exports                                                   json.RawMessage
}

func (p *nodePackage) uses(dependency string) bool {
	_, ok := p.Dependencies[dependency]
	return ok
}

// A nodeProject is a package, with the members of its workspace if it has one.
type nodeProject struct {
	*scan
	root     *nodePackage
	patterns []string // of the members' folders, relative to the root package
	members  []*nodePackage
	manager  manager
}

func (n *nodeProject) packages() []*nodePackage {
	return append([]*nodePackage{n.root}, n.members...)
}

// readPackage returns nil if the manifest is broken. All kinds of dependency
// end up in Dependencies.
func (s *scan) readPackage(dir string) *nodePackage {
	p := &nodePackage{dir: dir}
	err := json.Unmarshal([]byte(s.read(dir, "package.json")), p)
	// npm tolerates a field of an odd type, such as a list of comments among the scripts.
	if odd, ok := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!ok || odd.Field == "") {
		s.unreadable(path.Join(dir, "package.json"), err)
		return nil
	}
	all := map[string]string{}
	for _, kind := range []map[string]string{p.Dependencies, p.DevDependencies, p.OptionalDependencies} {
		maps.Copy(all, kind)
	}
	p.Dependencies = all
	return p
}

func (s *scan) nodeProjects() []Project {
	var projects []Project
	inWorkspace := map[string]bool{}
	for _, dir := range s.dirsWith("package.json") {
		if inWorkspace[dir] {
			continue
		}
		n := &nodeProject{scan: s, root: s.readPackage(dir)}
		if n.root == nil {
			continue
		}
		for _, member := range n.memberDirs() {
			inWorkspace[member] = true
			if p := s.readPackage(member); p != nil {
				n.members = append(n.members, p)
			}
		}
		if !s.needs("node", "Node", dir) {
			continue
		}
		n.manager = n.chooseManager()
		checks := n.checks()
		if len(checks) > 0 {
			projects = append(projects, Project{Kind: n.manager.name, Dir: dir, Setup: n.setup(), Checks: checks})
		}
		if !slices.ContainsFunc(checks, func(c Check) bool { return c.Channel != quality }) {
			s.note("%s has no test script that can serve as a check.", path.Join(dir, "package.json"))
		}
	}
	return projects
}

// memberDirs reads the workspace's patterns and returns the folders they match.
func (n *nodeProject) memberDirs() []string {
	dir := n.root.dir
	var listed struct{ Packages []string }
	if n.exists(dir, "pnpm-workspace.yaml") {
		if err := yaml.Unmarshal([]byte(n.read(dir, "pnpm-workspace.yaml")), &listed); err != nil {
			n.unreadable(path.Join(dir, "pnpm-workspace.yaml"), err)
		}
	} else if json.Unmarshal(n.root.Workspaces, &listed.Packages) != nil {
		_ = json.Unmarshal(n.root.Workspaces, &listed) // Yarn's longer form, or no workspace at all
	}
	var dirs, excluded []string
	for _, p := range listed.Packages {
		p, negated := strings.CutPrefix(p, "!")
		if p = path.Clean(p); p == "." || !fs.ValidPath(p) || !doublestar.ValidatePattern(p) {
			continue
		}
		files := n.glob(dir, p+"/package.json")
		if negated {
			excluded = append(excluded, files...)
			continue
		}
		n.patterns, dirs = append(n.patterns, p), add(dirs, files...)
	}
	dirs = slices.DeleteFunc(dirs, func(file string) bool { return slices.Contains(excluded, file) || parent(file) == dir })
	for i, file := range dirs {
		dirs[i] = parent(file)
	}
	return dirs
}

func (n *nodeProject) checks() []Check {
	tests, lints := n.packageChecks(n.root)
	var own []Check
	for _, member := range n.members {
		if foreign(relative(n.root.dir, member.dir)) == "" {
			memberTests, _ := n.packageChecks(member)
			own = append(own, memberTests...)
		}
	}
	// A command that visits every member gives no report, and may answer from a cache.
	if len(own) > 0 && (len(tests) == 0 || n.root.fansOut()) {
		if len(own) <= MaxProjects {
			tests = own
		} else {
			tests = []Check{n.everyMember()}
		}
	}
	var scripts []command
	for name := range strings.FieldsSeq(qualityScripts) {
		if n.root.Scripts[name] != "" {
			scripts = append(scripts, command{script: name})
		}
	}
	checks := slices.Concat(tests, n.qualityChecks(slices.Concat(scripts, lints)))
	if n.root.dir == "" {
		checks = append(checks, n.docChecks(func(program string) string {
			if n.root.uses(program) || n.root.uses(program+"-cli") {
				return n.manager.exec(program)
			}
			return ""
		})...)
	}
	return checks
}

// everyMember is one check for a workspace with too many members for one each.
func (n *nodeProject) everyMember() Check {
	n.note("The workspace in %s has more than %d suites, so they share one check that goes by the exit status alone.", place(n.root.dir), MaxProjects)
	c := Check{Name: "test", Run: n.manager.each("test"), Dir: n.root.dir, Tests: n.testGlobs(n.root, runner{}), Env: n.uncached()}
	switch n.manager.name {
	case "npm":
		c.Run, c.Units = "npm run test --if-present {units}", "npm"
	case "pnpm":
		c.Run, c.Units = n.manager.program+" {units} run --if-present test", "npm"
	}
	if n.root.fansOut() && !n.root.onlyRecurses() {
		c.Run, c.Units = n.manager.run("test"), ""
	}
	return c
}

// uncached returns the variables that turn off a task runner's result cache.
func (n *nodeProject) uncached() map[string]string {
	switch {
	case n.root.uses("turbo"):
		return map[string]string{"TURBO_FORCE": "true"}
	case n.root.uses("nx") || n.root.uses("lerna"):
		return map[string]string{"NX_SKIP_NX_CACHE": "true", "NX_DAEMON": "false"}
	}
	return nil
}
