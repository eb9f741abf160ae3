// Package detect works out from a repository's files how its projects are set
// up and checked. It runs nothing, so what it finds is a proposal to be tried.
//
// Folders and globs (doublestar) are relative to the repository's root, and the
// root itself is "". Commands are for bash in a clean checkout with CI=true.
package detect

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// MaxProjects is the most projects, and the most members of one workspace, that
// get checks of their own. Those nearest the root come first.
const MaxProjects = 12

// Input describes a work tree.
type Input struct {
	FS      fs.FS
	Files   []string // tracked files, and untracked ones that are not ignored
	Ignored []string // ignored files and folders; folders end in "/"
	// Has reports whether a program is on PATH, outside the repository.
	Has func(program string) bool
}

// Step prepares a clean checkout. It may be skipped while its Inputs are
// unchanged, provided that all it leaves behind is in Keep.
type Step struct {
	Run, Dir     string
	Inputs, Keep []string
	Env          map[string]string
}

// Check is a command that judges a tree.
type Check struct {
	// Name is unique among all the checks found.
	Name string
	// Run may hold {units}, which stands for all units of the kind in Units,
	// and {report}, which stands for a fresh, quoted file path.
	Run, Dir string
	// Report is "go-json", "tap", "libtest", "junit:PATH", "jest-json:PATH", or ""
	// for the exit status alone. PATH is {report} or a glob relative to Dir.
	Report, Units string
	// Channel is "" or "quality".
	Channel string
	// Tests matches test files, their data, and the runner's configuration.
	Tests []string
	Env   map[string]string
	// Plain is the same check with no report, for when the report cannot be
	// had. It is nil if there is no report to do without.
	Plain *Check
	// Hides says how a script or recipe that it runs hides a failure, if one
	// does. Such a check is not fit to be used.
	Hides string
}

// Project is one folder's checks, of which there is at least one, and the steps
// that they need, in order.
type Project struct {
	Kind, Dir string
	Setup     []Step
	Checks    []Check
}

// Findings is all that Detect saw.
type Findings struct {
	Projects []Project
	// Carry lists ignored files that tests plausibly need.
	Carry []string
	// Notes are sentences for the user, such as why a project was left out.
	Notes []string
}

const quality = "quality"

// Detect finds the projects in a work tree. The same input gives the same
// findings. A file that cannot be understood gives a note, never a failure.
func Detect(in Input) Findings {
	s := newScan(in)
	projects := slices.Concat(s.goProjects(), s.nodeProjects(), s.pythonProjects(), s.cargoProjects(), s.jvmProjects())
	projects = append(projects, s.makeProjects(projects)...)
	projects = append(projects, s.docsProject())
	projects = slices.DeleteFunc(projects, func(p Project) bool { return len(p.Checks) == 0 })
	slices.SortStableFunc(projects, func(a, b Project) int { return compareDirs(a.Dir, b.Dir) })
	if len(projects) > MaxProjects {
		var rest []string
		for _, p := range projects[MaxProjects:] {
			rest = append(rest, place(p.Dir))
		}
		s.note("Only the first %d projects got checks, which leaves out %s.", MaxProjects, some(rest))
		projects = projects[:MaxProjects]
	}
	if len(s.aside) > 0 {
		s.note("Left out what looks like examples, fixtures or other people's code, in %s.", some(s.aside))
	}
	nameChecks(projects)
	for _, p := range projects {
		for i, c := range p.Checks {
			p.Checks[i].Hides = Hides(s.FS, c.Dir, c.Run)
		}
	}
	found := Findings{Projects: projects}
	if len(projects) > 0 {
		found.Carry = s.carry()
	}
	found.Notes = s.notes
	return found
}

// reporting returns c as it runs with a report, keeping c itself as the fallback.
func (c Check) reporting(run, report string) Check {
	plain := c
	c.Run, c.Report, c.Plain = run, report, &plain
	return c
}

// nameChecks qualifies each check's name just enough to make it unique: by its
// folder, then by its project's kind, then by its whole path.
func nameChecks(projects []Project) {
	var checks []*Check
	var choices [][]string
	for _, p := range projects {
		for i := range p.Checks {
			c := &p.Checks[i]
			folder := path.Base(c.Dir)
			if len(projects) == 1 && c.Dir == p.Dir {
				folder = ""
			}
			kind, _, _ := strings.Cut(p.Kind, " ")
			second := slug(c.Dir, c.Name)
			if slices.ContainsFunc(projects, func(q Project) bool { return q.Dir == p.Dir && q.Kind != p.Kind }) {
				second = slug(folder, kind, c.Name)
			}
			checks = append(checks, c)
			choices = append(choices, []string{slug(folder, c.Name), second, slug(c.Dir, kind, c.Name)})
		}
	}
	for range 2 {
		uses := map[string]int{}
		for _, names := range choices {
			uses[names[0]]++
		}
		for i, names := range choices {
			if uses[names[0]] > 1 {
				choices[i] = names[1:]
			}
		}
	}
	taken := map[string]bool{}
	for i, c := range checks {
		c.Name = cmp.Or(choices[i][0], "check")
		for n, name := 2, c.Name; taken[c.Name]; n++ {
			c.Name = name + "-" + strconv.Itoa(n)
		}
		if taken[c.Name] = true; c.Plain != nil {
			c.Plain.Name = c.Name
		}
	}
}

// slug joins the letters and digits of parts with hyphens.
func slug(parts ...string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(strings.Join(parts, " ")), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
}
