package units

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"surety/internal/report"
	"surety/internal/sandbox"
	"surety/internal/shell"
)

// ErrNotDeclared is the error of a lister that names no units. Without their
// names, the check cannot run at all.
var ErrNotDeclared = errors.New("the `units` command must succeed and print {\"UNIT\": [input globs]}")

// Declared returns what a lister printed: the globs of each unit.
func Declared(output []byte) (map[string][]string, error) {
	var listed map[string][]string
	if json.Unmarshal([]byte(strings.TrimPrefix(string(output), "\uFEFF")), &listed) != nil || len(listed) == 0 {
		return nil, ErrNotDeclared
	}
	for name, globs := range listed {
		for _, glob := range globs {
			if !doublestar.ValidatePattern(glob) {
				return nil, fmt.Errorf("%w; %q of %s is no glob", ErrNotDeclared, glob, name)
			}
		}
		if name == "" {
			return nil, fmt.Errorf("%w; a unit has no name", ErrNotDeclared)
		}
	}
	return listed, nil
}

// listDeclared takes the lister at its word for the files that it names.
func (g *Graph) listDeclared() error {
	out, err := g.project.Run(g.project.Lister)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotDeclared, err)
	}
	listed, err := Declared(out)
	if err != nil {
		return err
	}
	for name, globs := range listed {
		var files []string
		for _, glob := range globs {
			files = append(files, g.matching(path.Clean(glob))...)
			if g.project.Dir != "" {
				files = append(files, g.matching(path.Join(g.project.Dir, glob))...)
			}
		}
		g.add(name, files)
		g.addSources(files)
	}
	g.choose = func(some []Unit) (string, error) { return shell.Join(Names(some)), nil }
	g.UnitOfCase = func(c report.Case) string { return g.unitNamedIn(c.Suite) }
	g.sift = func(ran []Unit, _ []sandbox.Process) sieve {
		files := filesOf(ran)
		return func(_ int, name string) (bool, bool) { return !files[name], false }
	}
	return nil
}

// matching returns the files that a glob names, or that are in a folder that it does.
func (g *Graph) matching(glob string) (files []string) {
	base, _ := doublestar.SplitPattern(glob)
	for _, name := range g.project.Tree.Under(base) {
		if glob == "." || doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name) {
			files = append(files, name)
		}
	}
	return files
}

// unitNamedIn returns the unit with the longest name that suite starts with.
func (g *Graph) unitNamedIn(suite string) (found string) {
	for _, u := range g.Units {
		rest, ok := strings.CutPrefix(suite, strings.TrimPrefix(u.Name, "./"))
		if ok && (rest == "" || strings.ContainsAny(rest[:1], "/.: ")) && len(u.Name) > len(found) {
			found = u.Name
		}
	}
	return found
}
