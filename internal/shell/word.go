package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknown stands for text that only a real run could tell. It is itself an
// expansion, so it is still unknown when eval or sh -c parses it again.
const unknown = "${_}"

// spell returns the text of parts without their quoting, and with what expand
// says for each expansion.
func spell(parts []syntax.WordPart, quoted bool, expand func(syntax.WordPart) string) string {
	var text strings.Builder
	for _, part := range parts {
		switch x := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(x.Value, quoted))
		case *syntax.SglQuoted:
			if x.Dollar && strings.Contains(x.Value, `\`) {
				text.WriteString(unknown)
			} else {
				text.WriteString(x.Value)
			}
		case *syntax.DblQuoted:
			text.WriteString(spell(x.Parts, true, expand))
		default:
			text.WriteString(expand(part))
		}
	}
	return text.String()
}

func unescape(s string, quoted bool) string {
	var text []byte
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (!quoted || strings.IndexByte("$`\"\\", s[i+1]) >= 0) {
			i++
		}
		text = append(text, s[i])
	}
	return string(text)
}

// literals spells words with every expansion unknown.
func literals(words []*syntax.Word) []string {
	args := make([]string, len(words))
	for i, w := range words {
		args[i] = spell(w.Parts, false, func(syntax.WordPart) string { return unknown })
	}
	return args
}

// bounded keeps a script from doubling a value until memory runs out.
func bounded(value string) string {
	if len(value) > 4096 {
		return unknown
	}
	return value
}

func (p *process) word(w *syntax.Word) string {
	if w == nil {
		return ""
	}
	return spell(w.Parts, false, p.expand)
}

func (p *process) fields(words []*syntax.Word) (args []string) {
	for _, w := range words {
		parts, quoted := w.Parts, false
		if q, ok := parts[0].(*syntax.DblQuoted); ok && len(parts) == 1 && len(q.Parts) == 1 {
			parts, quoted = q.Parts, true
		}
		param, ok := parts[0].(*syntax.ParamExp)
		switch ok = ok && len(parts) == 1; {
		case ok && paramName(param) == "@" && p.params != nil:
			args = append(args, p.params...)
		case ok && !quoted:
			args = append(args, strings.Fields(p.word(w))...)
		default:
			args = append(args, p.word(w))
		}
	}
	p.spend(len(args) / 8)
	return args
}

func (p *process) expand(part syntax.WordPart) string {
	switch x := part.(type) {
	case *syntax.ParamExp:
		value := bounded(p.param(x))
		p.spend(len(value) / 64)
		return value
	case *syntax.CmdSubst:
		child := p.fork()
		child.errexit = false
		p.substatus = child.run(x.Stmts)
		p.drop(p.substatus, adviceSubstitute)
	case *syntax.ProcSubst:
		p.drop(p.fork().run(x.Stmts), adviceSubstitute)
	default:
		p.forget(part)
	}
	return unknown
}

// paramName is empty for an expansion that does more than look a name up.
func paramName(x *syntax.ParamExp) string {
	if x.Param == nil || x.Excl || x.Length || x.Slice != nil || x.Repl != nil || x.Exp != nil {
		return ""
	}
	return x.Param.Value
}

func (p *process) param(x *syntax.ParamExp) string {
	name, index := paramName(x), "0"
	if w, ok := x.Index.(*syntax.Word); ok {
		index = w.Lit()
	} else if x.Index != nil {
		index = ""
	}
	if i, err := strconv.Atoi(index); name == "PIPESTATUS" && err == nil && 0 <= i && i < len(p.pipeStatus) {
		return strconv.Itoa(p.pipeStatus[i])
	}
	if n, err := strconv.Atoi(name); err == nil && 1 <= n && n <= len(p.params) {
		return p.params[n-1]
	}
	if name == "?" {
		return strconv.Itoa(p.status)
	}
	if value, ok := p.vars[name]; ok && x.Index == nil && name != "_" {
		return value
	}
	return unknown
}

func (p *process) assign(assigns []*syntax.Assign) {
	for _, a := range assigns {
		switch value := p.word(a.Value); {
		case a.Name == nil || a.Naked:
		case a.Append || a.Index != nil || a.Array != nil:
			delete(p.vars, a.Name.Value)
		default:
			p.vars[a.Name.Value] = value
		}
	}
}

// forget drops the variables that an arithmetic expression may assign.
func (p *process) forget(expr syntax.Node) {
	for node := range syntax.Preorder(expr) {
		if lit, ok := node.(*syntax.Lit); ok {
			delete(p.vars, lit.Value)
		}
	}
}

// comparison returns the operands of [[ X OP Y ]] as test would get them, and
// nil for any other expression.
func (p *process) comparison(expr syntax.TestExpr) []string {
	if b, ok := expr.(*syntax.BinaryTest); ok {
		x, okX := b.X.(*syntax.Word)
		y, okY := b.Y.(*syntax.Word)
		if okX && okY {
			return []string{p.word(x), b.Op.String(), p.word(y)}
		}
	}
	return nil
}

func (p *process) redirect(redirs []*syntax.Redirect) {
	for _, r := range redirs {
		if word := p.word(r.Word); r.Op == syntax.WordHdoc {
			p.stdin = word
		} else if r.Hdoc != nil {
			p.stdin = spell(r.Hdoc.Parts, true, p.expand)
		}
	}
}
