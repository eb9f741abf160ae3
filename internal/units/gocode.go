package units

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// code is what the Go files of a package in the checkout declare.
type code struct {
	all []*declaration
	// named has, for a type, its methods too: whoever has a value may call any.
	named map[string][]*declaration
	// atStart are those that run, or may, when the package is linked in.
	atStart []*declaration
	// ofAliases are methods of a type that others may know by another name.
	ofAliases []*declaration
	testRefs  []*declaration
	// unsplit is true if its importers depend on all of its files.
	unsplit     bool
	linksByName bool
	pries       bool
}

// A declaration is one at the top level of a file.
type declaration struct {
	digest string
	files  []string
	refs   []reference
	uses   []*declaration
	// shape is all of it that can stop another package from building.
	shape *declaration
}

// A reference is a name that may mean something in a package. A local variable
// of the same name counts as one too, which costs only time.
type reference struct {
	pkg  *goPackage
	name string
}

// readCode parses the packages in the checkout and links their declarations.
func (g *goGraph) readCode() {
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	tests := map[*goPackage]*declaration{}
	for _, pkg := range g.packages {
		if pkg.dir != "" {
			test := &declaration{}
			tests[pkg] = test
			group.Go(func() error { g.readPackage(pkg, test); return nil })
		}
	}
	_ = group.Wait() // None of them fails.
	for pkg, test := range tests {
		for _, d := range append(slices.Clone(pkg.all), test) {
			g.link(d)
		}
		pkg.testRefs = test.uses
	}
}

func (g *goGraph) link(d *declaration) {
	for _, ref := range d.refs {
		d.uses = append(d.uses, ref.pkg.named[ref.name]...)
	}
	if d.refs = nil; len(d.files) > 1 {
		d.digest = sum(d.digest, g.project.Tree.digest(d.files[1:]))
	}
	if d.shape != nil {
		g.link(d.shape)
	}
}

func (g *goGraph) readPackage(pkg *goPackage, test *declaration) {
	// A package that is no unit has no run of its own to show that it builds.
	pkg.named, pkg.unsplit = map[string][]*declaration{}, pkg.DepOnly || len(pkg.CgoFiles)+len(pkg.foreign()) > 0
	pkg.linksByName = len(pkg.SFiles) > 0 && !pkg.DepOnly
	if pkg.Module != nil && pkg.Module.Version != "" && pkg.Module.Replace == nil {
		pkg.all = []*declaration{{}} // It is vendored.
		for _, name := range pkg.Imports {
			pkg.linksByName = pkg.linksByName || g.nameOf(g.packages[name]) != ""
		}
		return
	}
	var aliases []string
	for _, name := range pkg.paths(pkg.GoFiles, pkg.CgoFiles) {
		f, ok := g.parse(pkg, name)
		if pkg.unsplit = pkg.unsplit || !ok; ok {
			aliases = append(aliases, f.declare()...)
		}
	}
	for _, name := range aliases {
		if len(pkg.named[name]) > 1 {
			pkg.ofAliases = append(pkg.ofAliases, pkg.named[name]...)
		}
	}
	if pkg.DepOnly {
		return
	}
	for _, name := range pkg.paths(pkg.TestGoFiles, pkg.XTestGoFiles) {
		if f, ok := g.parse(pkg, name); ok {
			refs, _ := f.references(f.File)
			test.refs = append(test.refs, refs...)
			pkg.pries = pkg.pries || slices.ContainsFunc([]string{`"os/exec"`, `"go/`, `"golang.org/x/tools/`, `.go"`}, func(s string) bool { return strings.Contains(f.text, s) })
		}
	}
}

// A goFile is a parsed file, with the packages that its names lead to.
type goFile struct {
	*ast.File
	pkg        *goPackage
	name, text string
	imports    map[string]*goPackage
	// open are the packages whose names need no prefix: its own, and dot imports.
	open []*goPackage
}

func (g *goGraph) parse(pkg *goPackage, name string) (*goFile, bool) {
	f := &goFile{pkg: pkg, name: name, text: string(g.project.read(name)), imports: map[string]*goPackage{}, open: []*goPackage{pkg}}
	var err error
	if f.File, err = parser.ParseFile(token.NewFileSet(), name, f.text, parser.SkipObjectResolution|parser.ParseComments); err != nil {
		return nil, false
	}
	pkg.linksByName = pkg.linksByName || strings.Contains(f.text, "//go:"+"linkname ")
	for _, spec := range f.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // It has parsed.
		switch imported := g.packages[path]; {
		case imported == nil:
		case spec.Name == nil:
			f.imports[imported.Name] = imported
		case spec.Name.Name == ".":
			f.open = append(f.open, imported)
		default:
			f.imports[spec.Name.Name] = imported
		}
	}
	return f, true
}

func (f *goFile) source(from, to token.Pos) string { return f.text[from-f.FileStart : to-f.FileStart] }

// declare adds the file's declarations to its package, and returns its aliases.
func (f *goFile) declare() (aliases []string) {
	for _, decl := range f.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			name := decl.Name.Name
			if decl.Recv != nil && len(decl.Recv.List) > 0 {
				name = receiver(decl.Recv.List[0].Type)
			}
			d := f.add(decl, decl.Doc, name == "init", name)
			// Vet judges a call by the body too, if the function may pass its arguments to Printf.
			if !isVariadic(decl.Type) {
				d.shape = f.declaration(&ast.FuncDecl{Recv: decl.Recv, Name: decl.Name, Type: decl.Type})
			}
		case *ast.GenDecl:
			aliases = append(aliases, f.declareGroup(decl)...)
		}
	}
	return aliases
}

func (f *goFile) declareGroup(decl *ast.GenDecl) (aliases []string) {
	var constants []string
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if f.add(spec, decl.Doc, false, spec.Name.Name); spec.Assign.IsValid() {
				aliases = append(aliases, spec.Name.Name)
			}
		case *ast.ValueSpec:
			var names []string
			for _, name := range spec.Names {
				names = append(names, name.Name)
			}
			if decl.Tok == token.CONST {
				constants = append(constants, names...)
				continue
			}
			for _, value := range spec.Values {
				names = append(names, appendedTo(value)...)
			}
			f.add(spec, cmp.Or(spec.Doc, decl.Doc), slices.ContainsFunc(spec.Values, f.acts), names...)
		}
	}
	// A constant can take its value from its place among the others.
	if len(constants) > 0 {
		f.add(decl, decl.Doc, false, constants...)
	}
	return aliases
}

func (f *goFile) declaration(node ast.Node) *declaration {
	refs, meanings := f.references(node)
	digest := sum(append(meanings, f.pkg.ImportPath, f.pkg.Name, f.pkg.origin(), f.GoVersion, f.source(node.Pos(), node.End()))...)
	return &declaration{digest: digest, files: []string{f.name}, refs: refs}
}

func (f *goFile) add(node ast.Node, doc *ast.CommentGroup, atStart bool, names ...string) *declaration {
	d := f.declaration(node)
	parts := []string{d.digest}
	if doc != nil {
		for _, c := range doc.List {
			if strings.HasPrefix(c.Text, "//go:") {
				parts = append(parts, c.Text)
			}
		}
	}
	// The directive may stand apart from its variable, so any in such a file may be the one.
	if _, isVariable := node.(*ast.ValueSpec); isVariable && strings.Contains(f.text, "//go:"+"embed") {
		parts, d.files = append(parts, f.text), append(d.files, f.pkg.paths(f.pkg.EmbedFiles)...)
	}
	if atStart { // They run in the order in which they are written.
		parts, f.pkg.atStart = append(parts, strconv.Itoa(len(f.pkg.atStart))), append(f.pkg.atStart, d)
	}
	d.digest, f.pkg.all = sum(parts...), append(f.pkg.all, d)
	for _, name := range names {
		if name != "_" {
			f.pkg.named[name] = append(f.pkg.named[name], d)
		}
	}
	return d
}
