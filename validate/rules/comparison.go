package rules

import (
	"bytes"
	"cmp"
	"math"
	"unicode/utf8"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"weir/validate/payload"
)

// comparison is the commonest test: of fields, their sizes and constants. The library allocates for each value
// that it takes, so where the two sides are plainly of one kind they are compared in place. All else goes to the library.
type comparison struct {
	interpreter.InterpretableV2
	left    term
	right   []term        // several for "in", of which any may be equal
	results [3]types.Bool // if the left is less, equal, greater
}

type term struct {
	path       *path // nil for a constant, and for arithmetic
	arithmetic *arithmetic
	ofSize     bool
	enough     int // no larger size changes the result
	constant   payload.Value
}

var comparisons = map[string][3]types.Bool{
	operators.Less: {true, false, false}, operators.LessEquals: {true, true, false}, operators.Equals: {false, true, false},
	operators.Greater: {false, false, true}, operators.GreaterEquals: {false, true, true}, operators.NotEquals: {true, false, true},
	operators.In: {false, true, false},
}

// A longer list is quicker as the library's set.
const longestPlainList = 16

func (p *plan) comparison(function string, operands []ast.Expr) *comparison {
	results, compares := comparisons[function]
	if !compares {
		return nil
	}
	if list := operands[1]; function == operators.In {
		if list.Kind() != ast.ListKind || !isConstant(list) || list.AsList().Size() == 0 || list.AsList().Size() > longestPlainList {
			return nil
		}
		operands = append(operands[:1:1], list.AsList().Elements()...)
	}
	terms := make([]term, len(operands))
	for i, operand := range operands {
		if terms[i], compares = p.termOf(operand); !compares {
			return nil
		}
	}
	if limit := &terms[1].constant; len(terms) == 2 && limit.Kind == payload.Int {
		terms[0].enough = int(limit.Number)
	}
	return &comparison{left: terms[0], right: terms[1:], results: results}
}

func (p *plan) termOf(e ast.Expr) (t term, plain bool) {
	if t.arithmetic = p.arithmeticOf(e); t.arithmetic != nil {
		return t, true
	}
	if e.Kind() != ast.LiteralKind {
		if e.Kind() == ast.CallKind && e.AsCall().FunctionName() == overloads.Size {
			t.ofSize, t.enough, e = true, math.MaxInt, operandsOf(e.AsCall())[0]
		}
		t.path = p.pathOf(e)
		return t, t.path != nil
	}
	switch constant := e.AsLiteral().(type) {
	case types.String:
		t.constant = payload.Value{Kind: payload.String, Data: []byte(constant)}
	case types.Int:
		t.constant = payload.IntValue(int64(constant), false)
	case types.Double:
		t.constant = payload.DoubleValue(float64(constant), false)
	case types.Bool:
		if t.constant.Kind = payload.Bool; constant {
			t.constant.Number = 1
		}
	}
	return t, t.constant.Kind != payload.Null
}

func (c *comparison) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, c.Exec)
}

func (c *comparison) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	m := machineOf(frame)
	left, right := &m.operands[0], &m.operands[1]
	plain, result := c.left.read(m, frame, left), types.False
	for i := 0; plain && i < len(c.right) && !bool(result); i++ {
		if plain = c.right[i].read(m, frame, right); plain {
			var order int
			order, plain = compare(&left.Value, &right.Value)
			result = c.results[order+1]
		}
	}
	switch {
	case !m.spend(len(left.Value.Data) / payload.SkippedPerStep):
		return overBudget()
	case plain:
		return result
	}
	return c.InterpretableV2.Exec(frame)
}

func (t *term) read(m *Machine, frame *interpreter.ExecutionFrame, into *Input) (plain bool) {
	switch {
	case t.arithmetic != nil:
		return t.arithmetic.read(m, frame, into)
	case t.path == nil:
		into.Value = t.constant
	case !t.path.follow(m, frame, into):
		return false
	case t.ofSize:
		return m.measure(into, t.enough)
	default:
		m.simplify(&into.Value)
	}
	return true
}

// measure puts a value's size in its place.
func (m *Machine) measure(in *Input, enough int) (plain bool) {
	size := 0
	switch in.Value.Kind {
	case payload.String:
		size = utf8.RuneCount(in.Value.Data)
		m.spend(len(in.Value.Data))
	case payload.Bytes:
		size = len(in.Value.Data)
	case payload.List:
		size = in.Reader.Count(&in.Value, enough)
	default:
		return false
	}
	in.Value = payload.IntValue(int64(size), false)
	return true
}

func compare(a, b *payload.Value) (order int, plain bool) {
	switch {
	case a.Kind != b.Kind:
	case a.Kind == payload.String:
		return bytes.Compare(a.Data, b.Data), true
	case a.Kind == payload.Int, a.Kind == payload.Bool:
		return cmp.Compare(int64(a.Number), int64(b.Number)), true
	}
	x, y := exactDouble(a), exactDouble(b)
	return cmp.Compare(x, y), !math.IsNaN(x) && !math.IsNaN(y)
}

// exactDouble is NaN for all but a number that a double holds exactly.
func exactDouble(value *payload.Value) float64 {
	const maxExact = 1 << 53
	switch whole := int64(value.Number); {
	case value.Kind == payload.Double:
		return math.Float64frombits(value.Number)
	case value.Kind == payload.Int && -maxExact <= whole && whole <= maxExact, value.Kind == payload.Uint && value.Number <= maxExact:
		return float64(whole)
	}
	return math.NaN()
}
