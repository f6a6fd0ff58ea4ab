package rules

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"
)

// plan is what is changed in the library's program for an expression, by the ID of each part.
type plan struct {
	reads, selects Uses
	dialect        dialect
	err            error

	locals     []string // the loop variables in scope
	tolls      map[int64]toll
	shortcuts  map[int64]*comparison
	predicates map[int64]*predicate
	presences  map[int64]*presence
}

func newPlan(tree *ast.AST) *plan {
	p := &plan{tolls: map[int64]toll{}, shortcuts: map[int64]*comparison{}, predicates: map[int64]*predicate{}, presences: map[int64]*presence{}}
	p.visit(ast.NavigateAST(tree))
	return p
}

func (p *plan) visit(e ast.NavigableExpr) {
	kind := e.Type().Kind()
	p.dialect.timestamps = p.dialect.timestamps || kind == types.TimestampKind || kind == types.DurationKind
	switch e.Kind() {
	case ast.IdentKind:
		if v, global := p.global(e); global {
			p.reads |= 1 << v
		}
	case ast.SelectKind:
		if v, global := p.global(e.AsSelect().Operand()); global {
			p.selects |= 1 << v
		}
		if holder := p.pathOf(e.AsSelect().Operand()); holder != nil && e.AsSelect().IsTestOnly() {
			p.presences[e.ID()] = &presence{holder: holder, name: e.AsSelect().FieldName()}
		}
	case ast.CallKind:
		p.call(e)
	case ast.ComprehensionKind:
		loop, parts := e.AsComprehension(), e.Children()
		p.tolls[loop.IterRange().ID()] = toll{perItem: weightOf(loop.LoopStep()) + weightOf(loop.LoopCondition())}
		p.visit(parts[0])
		p.locals = append(p.locals, loop.IterVar())
		for _, part := range parts[1:] {
			p.visit(part)
		}
		p.locals = p.locals[:len(p.locals)-1]
		return
	}
	for _, child := range e.Children() {
		p.visit(child)
	}
}

func (p *plan) global(e ast.Expr) (Variable, bool) {
	if e.Kind() != ast.IdentKind || slices.Contains(p.locals, e.AsIdent()) {
		return 0, false
	}
	return variableNamed(strings.TrimPrefix(e.AsIdent(), "."))
}

func weightOf(e ast.Expr) (steps int) {
	ast.PostOrderVisit(e, ast.NewExprVisitor(func(part ast.Expr) {
		text, _ := constantText(part)
		steps += stepsPerNode + len(text)
	}))
	return steps
}

func constantText(e ast.Expr) (string, bool) {
	if e.Kind() != ast.LiteralKind {
		return "", false
	}
	text, ok := e.AsLiteral().(types.String)
	return string(text), ok
}

func operandsOf(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return append([]ast.Expr{call.Target()}, call.Args()...)
	}
	return call.Args()
}

// These take the same time whatever their operands are.
var free = []string{
	operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional, operators.Index, operators.NotStrictlyFalse,
	operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo, operators.Negate,
}

// A search is quicker, for each pair of bytes, than the building of a result.
var productDivisors = map[string]int{"matches": 4, "indexOf": 4, "lastIndexOf": 4, "replace": 1, "join": 1}

func (p *plan) call(e ast.Expr) {
	function, operands := e.AsCall().FunctionName(), operandsOf(e.AsCall())
	p.dialect.decimals = p.dialect.decimals || strings.HasPrefix(function, decimalFunction)
	p.dialect.timestamps = p.dialect.timestamps || strings.HasPrefix(function, "get") // getHours and the like
	if slices.Contains(free, function) || p.helper(e.ID(), function, operands) {
		return
	}
	if shortcut := p.comparison(function, operands); shortcut != nil {
		p.shortcuts[e.ID()] = shortcut
	}
	charge := toll{first: true, slot: len(p.tolls), divisor: productDivisors[function]}
	charge.product = charge.divisor > 0
	for _, operand := range operands[min(1, len(operands)):] {
		text, _ := constantText(operand)
		charge.factor += len(text)
	}
	for i, operand := range operands {
		// Constants stay as they are, for the library to prepare. A loop's result is paid for item by item.
		isResult := operand.Kind() == ast.IdentKind && strings.HasPrefix(operand.AsIdent(), "@")
		if !isResult && !isSmall(operand) && (!isConstant(operand) || i == 0 && charge.product) {
			p.tolls[operand.ID()] = charge
		}
		charge.first = false
	}
}

func isSmall(e ast.Expr) bool {
	typed, known := e.(ast.NavigableExpr)
	return known && slices.Contains([]types.Kind{types.BoolKind, types.IntKind, types.UintKind, types.DoubleKind}, typed.Type().Kind())
}

func isConstant(e ast.Expr) bool {
	if e.Kind() == ast.ListKind {
		return !slices.ContainsFunc(e.AsList().Elements(), func(item ast.Expr) bool { return !isConstant(item) })
	}
	return e.Kind() == ast.LiteralKind
}

func (p *plan) decorate(part interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	id := part.ID()
	if call, isCall := part.(interpreter.InterpretableCall); isCall {
		if shortcut := p.shortcuts[id]; shortcut != nil {
			shortcut.InterpretableV2, part = call, shortcut
		} else if predicate := p.predicates[id]; predicate != nil {
			predicate.id, predicate.operand, part = id, call.Args()[0], predicate
		}
	}
	// The library may show a part again, wrapped in something that must stay as it is.
	if test := p.presences[id]; test != nil && test.InterpretableV2 == nil {
		test.InterpretableV2, part = part, test
	}
	if toll, pays := p.tolls[id]; pays {
		part = &metered{part, toll}
	}
	return part, nil
}
