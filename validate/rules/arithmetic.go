package rules

import (
	"math"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/interpreter"

	"weir/validate/payload"
)

// arithmetic is a term made of others. It is worked out in place only where it cannot fail.
type arithmetic struct {
	function string
	operands []term
}

var plainArithmetic = []string{operators.Add, operators.Subtract, operators.Multiply, overloads.TypeConvertDouble}

// arithmeticOf returns nil for any other expression.
func (p *plan) arithmeticOf(e ast.Expr) *arithmetic {
	if e.Kind() != ast.CallKind || !slices.Contains(plainArithmetic, e.AsCall().FunctionName()) {
		return nil
	}
	a := &arithmetic{function: e.AsCall().FunctionName()}
	for _, operand := range e.AsCall().Args() {
		t, plain := p.termOf(operand)
		if !plain {
			return nil
		}
		a.operands = append(a.operands, t)
	}
	return a
}

func (a *arithmetic) read(m *Machine, frame *interpreter.ExecutionFrame, into *Input) (plain bool) {
	value := &into.Value
	if !a.operands[0].read(m, frame, into) {
		return false
	}
	if len(a.operands) == 1 {
		number := exactDouble(value)
		value.Kind, value.Number = payload.Double, math.Float64bits(number)
		return !math.IsNaN(number)
	}
	kind, left := value.Kind, value.Number
	if !a.operands[1].read(m, frame, into) || value.Kind != kind {
		return false
	}
	if kind == payload.Double {
		value.Number = math.Float64bits(calculate(a.function, math.Float64frombits(left), math.Float64frombits(value.Number)))
		return true
	}
	// Integers of 32 bits cannot overflow 64.
	x, y := int64(left), int64(value.Number)
	value.Number = uint64(calculate(a.function, x, y))
	return kind == payload.Int && x == int64(int32(x)) && y == int64(int32(y))
}

func calculate[T int64 | float64](function string, x, y T) T {
	switch function {
	case operators.Add:
		return x + y
	case operators.Subtract:
		return x - y
	}
	return x * y
}
