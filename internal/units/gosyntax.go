package units

import (
	"go/ast"
	"go/token"
	"slices"
)

// references returns the names in node that may be declared in the checkout,
// and the paths of the packages that it names.
func (f *goFile) references(node ast.Node) (refs []reference, meanings []string) {
	seen := map[reference]bool{}
	note := func(pkg *goPackage, name string) {
		if ref := (reference{pkg, name}); !seen[ref] && pkg.dir != "" {
			seen[ref], refs = true, append(refs, ref)
		}
	}
	var visit func(n ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if id, ok := n.X.(*ast.Ident); ok && f.imports[id.Name] != nil {
				note(f.imports[id.Name], n.Sel.Name)
				meanings = append(meanings, f.imports[id.Name].ImportPath)
			}
			ast.Inspect(n.X, visit) // What follows the dot is a field or a method, and comes with its type.
			return false
		case *ast.Field:
			ast.Inspect(n.Type, visit)
			return false
		case *ast.Ident:
			for _, pkg := range f.open {
				note(pkg, n.Name)
			}
		}
		return true
	}
	ast.Inspect(node, visit)
	for _, pkg := range f.open {
		meanings = append(meanings, pkg.ImportPath)
	}
	return refs, meanings
}

// receiver returns the name of the type that a method belongs to.
func receiver(e ast.Expr) (name string) {
	ast.Inspect(e, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && name == "" {
			name = id.Name
		}
		return name == ""
	})
	return name
}

func isVariadic(t *ast.FuncType) bool {
	return slices.ContainsFunc(t.Params.List, func(p *ast.Field) bool { _, dots := p.Type.(*ast.Ellipsis); return dots })
}

// acts reports whether working out a variable's value may have an effect or
// panic. All but a few plain forms may.
func (f *goFile) acts(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.BasicLit, *ast.Ident, *ast.FuncLit:
		return false
	case *ast.ParenExpr:
		return f.acts(e.X)
	case *ast.UnaryExpr:
		return e.Op == token.ARROW || f.acts(e.X)
	case *ast.BinaryExpr:
		return e.Op != token.ADD && e.Op != token.MUL && e.Op != token.OR || f.acts(e.X) || f.acts(e.Y)
	case *ast.SelectorExpr:
		return f.packageOf(e) == ""
	case *ast.KeyValueExpr:
		return f.acts(e.Key) || f.acts(e.Value)
	case *ast.CompositeLit:
		return slices.ContainsFunc(e.Elts, f.acts)
	case *ast.CallExpr:
		if appendsTo(e) != "" {
			return slices.ContainsFunc(e.Args, f.acts)
		}
		return len(e.Args) != 1 || f.acts(e.Args[0]) || !f.isHarmless(e)
	}
	return true
}

// appendsTo returns the variable that n is a call to append to, or "".
func appendsTo(n ast.Node) string {
	if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 {
		fun, _ := call.Fun.(*ast.Ident)
		if to, ok := call.Args[0].(*ast.Ident); ok && fun != nil && fun.Name == "append" {
			return to.Name
		}
	}
	return ""
}

// appendedTo returns the variables that a value appends to. It may write into
// their arrays, so whoever reaches one of them has to reach it too.
func appendedTo(value ast.Expr) (names []string) {
	for n := range ast.Preorder(value) {
		if name := appendsTo(n); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// isHarmless knows the two calls that most packages make: errors.New(text) and (*T)(nil).
func (f *goFile) isHarmless(call *ast.CallExpr) bool {
	switch fun := call.Fun.(type) {
	case *ast.SelectorExpr:
		return f.packageOf(fun) == "errors" && fun.Sel.Name == "New"
	case *ast.ParenExpr:
		_, isPointer := fun.X.(*ast.StarExpr)
		arg, _ := call.Args[0].(*ast.Ident)
		return isPointer && arg != nil && arg.Name == "nil"
	}
	return false
}

// packageOf returns the path of the package that e selects from, or "".
func (f *goFile) packageOf(e *ast.SelectorExpr) string {
	if id, ok := e.X.(*ast.Ident); ok && f.imports[id.Name] != nil {
		return f.imports[id.Name].ImportPath
	}
	return ""
}
