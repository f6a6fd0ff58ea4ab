package rules

import (
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/interpreter"

	"weir/validate/payload"
)

// A path is a variable and the names after it, as in message.customer.email. Following one builds nothing.
type path struct {
	global Variable
	local  string // a loop's variable, in place of global
	names  []string
}

// pathOf returns nil for any other expression.
func (p *plan) pathOf(e ast.Expr) *path {
	var outer ast.Expr
	var name string
	switch {
	case e.Kind() == ast.IdentKind:
		if v, global := p.global(e); global {
			return &path{global: v}
		}
		return &path{local: e.AsIdent()}
	case e.Kind() == ast.SelectKind && !e.AsSelect().IsTestOnly():
		outer, name = e.AsSelect().Operand(), e.AsSelect().FieldName()
	case e.Kind() == ast.CallKind && e.AsCall().FunctionName() == operators.Index:
		var constant bool
		if name, constant = constantText(e.AsCall().Args()[1]); constant {
			outer = e.AsCall().Args()[0]
		}
	}
	if outer == nil {
		return nil
	}
	found := p.pathOf(outer)
	if found != nil {
		found.names = append(found.names, name)
	}
	return found
}

// follow gives up on whatever is out of the ordinary, such as an absent field, and leaves that to the library.
func (p *path) follow(m *Machine, frame *interpreter.ExecutionFrame, in *Input) (found bool) {
	if p.local == "" {
		found = m.input(p.global, in)
	} else {
		local, _ := frame.ResolveName(p.local)
		var container view
		if container, found = local.(view); found {
			*in = container.input()
		}
	}
	if !found || in.Undecodable {
		return false
	}
	for _, name := range p.names {
		if !in.Value.IsContainer() || in.Value.Kind == payload.List || isWellKnown(&in.Value) {
			return false
		}
		if !in.Reader.Enter(&in.Value, name) {
			return false
		}
	}
	return !isWellKnown(&in.Value)
}

const wellKnownPrefix = "google.protobuf."

func isWellKnown(value *payload.Value) bool {
	return value.Kind == payload.Message && strings.HasPrefix(value.Shape.Declared().Name, wellKnownPrefix)
}
