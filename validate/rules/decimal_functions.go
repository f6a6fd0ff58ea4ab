package rules

import (
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/cockroachdb/apd/v3"
)

const decimalFunction = "decimal"

var (
	// exact has room for any result of two decimals that are within bounds.
	exact = apd.BaseContext.WithPrecision(4 * maxDigits)
	// Confluent rounds quotients and roots to 38 digits, half up.
	inexact = apd.BaseContext.WithPrecision(38)
)

type (
	unaryOperation  func(result, x *apd.Decimal) (apd.Condition, error)
	binaryOperation func(result, x, y *apd.Decimal) (apd.Condition, error)
)

func declareDecimals() []cel.EnvOption {
	one, two := []*cel.Type{decimalType}, []*cel.Type{decimalType, decimalType}
	options := []cel.EnvOption{
		declare(decimalFunction, []*cel.Type{cel.DynType}, decimalType, cel.UnaryBinding(toDecimal)),
		declare(decimalFunction, []*cel.Type{cel.DynType, cel.IntType}, decimalType, cel.BinaryBinding(withScale)),
		declare("decimals.sign", one, cel.IntType, cel.UnaryBinding(func(x ref.Val) ref.Val { return types.Int(x.(decimal).Sign()) })),
	}
	for name, to := range map[string]*cel.Type{overloads.TypeConvertString: cel.StringType, overloads.TypeConvertDouble: cel.DoubleType} {
		options = append(options, declare(name, one, to, cel.UnaryBinding(func(x ref.Val) ref.Val { return x.ConvertToType(to) })))
	}
	for name, operator := range map[string]string{"eq": "_==_", "lt": "_<_", "le": "_<=_", "gt": "_>_", "ge": "_>=_"} {
		options = append(options, declare("decimals."+name, two, cel.BoolType, cel.BinaryBinding(func(x, y ref.Val) ref.Val {
			return comparisons[operator][x.(decimal).Cmp(y.(decimal).Decimal)+1]
		})))
	}
	for name, operate := range map[string]binaryOperation{
		"add": exact.Add, "sub": exact.Sub, "mul": exact.Mul, "mod": exact.Rem, "div": divide, "greatest": extreme(1), "least": extreme(-1),
	} {
		options = append(options, declare("decimals."+name, two, decimalType, cel.BinaryBinding(func(x, y ref.Val) ref.Val {
			result := new(apd.Decimal)
			_, err := operate(result, x.(decimal).Decimal, y.(decimal).Decimal)
			return bounded(result, err)
		})))
	}
	for name, operate := range map[string]unaryOperation{
		"neg": exact.Neg, "abs": exact.Abs, "sqrt": root, "floor": exact.Floor, "ceil": exact.Ceil,
		"round": rounding(apd.RoundHalfUp, 0), "trunc": rounding(apd.RoundDown, 0),
	} {
		options = append(options, declare("decimals."+name, one, decimalType, cel.UnaryBinding(operate.on)))
	}
	for name, way := range map[string]apd.Rounder{"round": apd.RoundHalfUp, "trunc": apd.RoundDown} {
		options = append(options, declare("decimals."+name, []*cel.Type{decimalType, cel.IntType}, decimalType, cel.BinaryBinding(func(x, scale ref.Val) ref.Val {
			return rounding(way, exponentOf(int64(scale.(types.Int)))).on(x)
		})))
	}
	return options
}

func (operate unaryOperation) on(x ref.Val) ref.Val {
	result := new(apd.Decimal)
	_, err := operate(result, x.(decimal).Decimal)
	return bounded(result, err)
}

func divide(result, x, y *apd.Decimal) (apd.Condition, error) {
	defer result.Reduce(result)
	return inexact.Quo(result, x, y)
}

func root(result, x *apd.Decimal) (apd.Condition, error) {
	defer result.Reduce(result)
	return inexact.Sqrt(result, x)
}

func extreme(side int) binaryOperation {
	return func(result, x, y *apd.Decimal) (apd.Condition, error) {
		if result.Set(x); y.Cmp(x) == side {
			result.Set(y)
		}
		return 0, nil
	}
}

func rounding(way apd.Rounder, exponent int32) unaryOperation {
	return func(result, x *apd.Decimal) (apd.Condition, error) {
		context, exponent := *exact, exponent
		if context.Rounding = way; way == apd.RoundDown {
			exponent = max(exponent, x.Exponent) // cutting adds no zeros
		}
		return context.Quantize(result, x, exponent)
	}
}
