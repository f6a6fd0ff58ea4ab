package rules

import (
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

// comparison is the commonest test, of a field or its size against a constant. The library allocates for each
// value that it takes, so where the two are plainly of one kind they are compared in place. All else goes to the library.
type comparison struct {
	interpreter.InterpretableV2
	path     *path
	ofSize   bool
	constant ref.Val
	results  [3]types.Bool // if the field is less, equal, greater
}

var comparisons = map[string][3]types.Bool{
	operators.Less: {true, false, false}, operators.LessEquals: {true, true, false}, operators.Equals: {false, true, false},
	operators.Greater: {false, false, true}, operators.GreaterEquals: {false, true, true}, operators.NotEquals: {true, false, true},
}

func (p *plan) comparison(function string, operands []ast.Expr) *comparison {
	results, compares := comparisons[function]
	if !compares || operands[1].Kind() != ast.LiteralKind {
		return nil
	}
	c, field := &comparison{constant: operands[1].AsLiteral(), results: results}, operands[0]
	if field.Kind() == ast.CallKind && field.AsCall().FunctionName() == overloads.Size {
		c.ofSize, field = true, operandsOf(field.AsCall())[0]
	}
	if c.path = p.pathOf(field); c.path == nil {
		return nil
	}
	return c
}

func (c *comparison) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, c.Exec)
}

func (c *comparison) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	m := machineOf(frame)
	in, found := c.path.follow(m, frame)
	if found && c.ofSize {
		in.Value, found = m.sizeOf(&in)
	}
	if !m.spend(0) {
		return overBudget()
	}
	if found {
		if order, plain := compare(m.simplified(in.Value), c.constant); plain {
			return c.results[order+1]
		}
	}
	return c.InterpretableV2.Exec(frame)
}

func (m *Machine) sizeOf(in *Input) (_ payload.Value, plain bool) {
	size := 0
	switch in.Value.Kind {
	case payload.String:
		size = utf8.RuneCount(in.Value.Data)
		m.spend(len(in.Value.Data))
	case payload.Bytes:
		size = len(in.Value.Data)
	case payload.List:
		for range in.Reader.Entries(in.Value) {
			size++
		}
	default:
		return payload.Value{}, false
	}
	return payload.IntValue(int64(size), false), true
}

// A double holds every integer up to this exactly.
const maxExact = 1 << 53

func compare(value payload.Value, constant ref.Val) (order int, plain bool) {
	switch constant := constant.(type) {
	case types.String:
		if string(value.Data) < string(constant) {
			order = -1
		} else if string(value.Data) != string(constant) {
			order = 1
		}
		return order, value.Kind == payload.String
	case types.Bool:
		if constant {
			order = 1
		}
		return int(value.Number&1) - order, value.Kind == payload.Bool
	case types.Int:
		if value.Kind == payload.Int {
			return cmp.Compare(int64(value.Number), int64(constant)), true
		}
		order, plain = compareAsDouble(value, float64(constant))
		return order, plain && -maxExact <= constant && constant <= maxExact
	case types.Double:
		return compareAsDouble(value, float64(constant))
	}
	return 0, false
}

func compareAsDouble(value payload.Value, constant float64) (order int, plain bool) {
	var number float64
	switch whole := int64(value.Number); value.Kind {
	case payload.Double:
		number = math.Float64frombits(value.Number)
		plain = !math.IsNaN(number)
	case payload.Int:
		number, plain = float64(whole), -maxExact <= whole && whole <= maxExact
	case payload.Uint:
		number, plain = float64(whole), value.Number <= maxExact
	}
	return cmp.Compare(number, constant), plain
}
