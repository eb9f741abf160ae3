package units

import (
	"maps"
	"path"
	"slices"
	"strings"

	"surety/internal/report"
	"surety/internal/sandbox"
	"surety/internal/shell"
)

// goGraph has a unit for each package that ./... names.
type goGraph struct {
	*Graph
	packages map[string]*goPackage
	byName   map[string]*goPackage
	byDir    map[string]string
}

func (g *Graph) listGo() error {
	lister, err := goLister(g.project.Command)
	if err != nil {
		return err
	}
	gg := &goGraph{Graph: g, byName: map[string]*goPackage{}, byDir: map[string]string{}}
	if gg.packages, err = g.project.goPackages(lister); err != nil {
		return err
	}
	gg.readCode()
	settings := gg.settings()
	for _, pkg := range gg.packages {
		if pkg.dir != "" {
			g.addSources(slices.Concat(pkg.files(), pkg.testFiles(), pkg.paths(pkg.IgnoredGoFiles)))
		}
		if name := gg.nameOf(pkg); name != "" {
			gg.byName[name], gg.byDir[pkg.Dir] = pkg, name
			g.Units = append(g.Units, gg.unit(name, pkg, settings))
		}
	}
	g.Isolated, g.Finished, g.Implicated = true, gg.finished, gg.implicated
	g.Toolchain = strings.Fields("go gotestsum compile link vet cover cgo buildid test2json env timeout time nice")
	g.choose = func(some []Unit) (string, error) { return shell.Join(Names(some)), nil }
	g.UnitOfCase = func(c report.Case) string { return gg.nameOf(gg.packages[c.Suite]) }
	g.unitOfProcess = func(p sandbox.Process) string {
		if strings.HasSuffix(p.Program, ".test") {
			return gg.byDir[p.Dir]
		}
		return ""
	}
	return nil
}

// nameOf is "" for a package that is no unit.
func (g *goGraph) nameOf(pkg *goPackage) string {
	if pkg == nil || pkg.DepOnly || pkg.dir == "" {
		return ""
	}
	return strings.TrimSuffix("./"+g.project.fromDir(pkg.dir), "/.")
}

// settings covers what the module files say to every package.
func (g *goGraph) settings() string {
	var parts []string
	for dir := path.Clean(g.project.Dir); ; dir = path.Dir(dir) {
		for _, name := range []string{"go.mod", "go.work"} {
			parts = append(parts, goSettings(g.project.read(path.Join(dir, name))))
		}
		for name := range strings.FieldsSeq("go.mod go.sum go.work go.work.sum vendor/modules.txt") {
			g.sources[path.Join(dir, name)] = true
		}
		if dir == "." {
			return sum(parts...)
		}
	}
}

// imported returns the package, and all that is linked into its tests.
func (g *goGraph) imported(pkg *goPackage) []*goPackage {
	find := func(names []string) (found []*goPackage) {
		for _, name := range names {
			if p := g.packages[name]; p != nil {
				found = append(found, p)
			}
		}
		return found
	}
	return closure(append(find(slices.Concat(pkg.TestImports, pkg.XTestImports)), pkg), func(p *goPackage) []*goPackage { return find(p.Imports) })
}

// unit keys a package on all of its own files, on the versions of the modules
// that it imports from, and on the declarations that it can reach in between.
func (g *goGraph) unit(name string, pkg *goPackage, settings string) Unit {
	imported := g.imported(pkg)
	unnamed := slices.ContainsFunc(imported, func(p *goPackage) bool { return p.linksByName })
	parts, files := []string{settings, pkg.ImportPath, pkg.origin()}, map[string]bool{}
	whole, start := pkg.testFiles(), slices.Clone(pkg.testRefs)
	// A package without tests is only compiled and vetted, so the bodies of others cannot matter.
	runs := len(pkg.TestGoFiles)+len(pkg.XTestGoFiles) > 0 || strings.Contains(g.project.Command, "-vet")
	own := map[*declaration]bool{}
	for _, d := range pkg.all {
		own[d] = true
	}
	seen := func(d *declaration) *declaration {
		if runs || own[d] || d.shape == nil {
			return d
		}
		return d.shape
	}
	for _, p := range imported {
		if p.Error != nil {
			parts = append(parts, p.ImportPath+strings.ReplaceAll(p.Error.Err, g.project.Root, ""))
		}
		switch {
		case p.dir == "":
			parts = append(parts, p.ImportPath+p.origin())
			// Nothing is known of what it uses in the repository, if anything.
			for _, name := range p.Imports {
				if q := g.packages[name]; q != nil {
					start = append(start, q.all...)
				}
			}
		case p == pkg || p.unsplit || unnamed:
			parts, whole, start = append(parts, p.ImportPath+p.origin()), append(whole, p.files()...), append(start, p.all...)
		case runs:
			start = append(append(start, p.atStart...), p.ofAliases...)
		default:
			start = append(start, p.ofAliases...)
		}
	}
	for _, d := range closure(start, func(d *declaration) []*declaration { return seen(d).uses }) {
		parts = append(parts, seen(d).digest)
		for _, name := range d.files {
			files[name] = true
		}
	}
	for _, name := range whole {
		files[name] = true
	}
	slices.Sort(parts)
	slices.Sort(whole)
	return Unit{Name: name, Key: sum(append(parts, g.project.Tree.digest(whole))...), Files: slices.Sorted(maps.Keys(files)), pries: pkg.pries}
}

// finished is false for a go test that gave up early, as when a package cannot be loaded.
func (g *goGraph) finished(exit int, _ []byte, cases []report.Case) bool {
	return exit == 1 && !strings.Contains(g.project.Command, "-failfast") && slices.ContainsFunc(cases, func(c report.Case) bool { return !c.Broken })
}

// implicated is true for a unit that imports a package whose own code, as
// against its tests, does not build. The fault may lie where its key does not reach.
func (g *goGraph) implicated(u Unit, failures []report.Case) bool {
	var broken []*goPackage
	for _, c := range failures {
		if c.Unbuilt() && (strings.Count(c.Detail, ".go:") > strings.Count(c.Detail, "_test.go:") || !strings.Contains(c.Detail, ".go:")) {
			broken = append(broken, g.packages[c.Suite])
		}
	}
	return len(broken) > 0 && slices.ContainsFunc(g.imported(g.byName[u.Name]), func(p *goPackage) bool { return slices.Contains(broken, p) })
}
