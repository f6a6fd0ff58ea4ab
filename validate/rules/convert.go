package rules

import (
	"math"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"weir/validate/payload"
)

// unknown spreads through an expression as an error does, and CEL's logic gives a result wherever it makes no difference.
var unknown = types.NewUnknown(0, nil)

// simplify turns the kinds that CEL lacks into ones that it has.
func (m *Machine) simplify(value *payload.Value) {
	switch value.Kind {
	case payload.Symbol:
		value.Kind = payload.String
	case payload.Fixed:
		value.Kind = payload.Bytes
	case payload.Enum:
		if value.Kind = payload.String; m.dialect.enumNumbers || value.Data == nil {
			value.Kind = payload.Int
		}
	case payload.Instant:
		if !m.dialect.timestamps {
			value.Kind = payload.Int
		}
	case payload.Decimal:
		if !m.dialect.decimals {
			*value = payload.DoubleValue(m.nearestDouble(value.Data, int(value.Number)), false)
		}
	}
}

// nearestDouble takes an unscaled decimal, and gives NaN for one that is out of bounds.
func (m *Machine) nearestDouble(unscaled []byte, scale int) float64 {
	const exactBytes, exactPowers = 6, 22
	for len(unscaled) > 1 && unscaled[0] == byte(int8(unscaled[1])>>7) && m.spend(1) {
		unscaled = unscaled[1:]
	}
	if len(unscaled) <= exactBytes && scale <= exactPowers {
		number := int64(int8(unscaled[0]))
		for _, b := range unscaled[1:] {
			number = number<<8 | int64(b)
		}
		return float64(number) / math.Pow10(scale)
	}
	number := unscaledDecimal(unscaled, int64(scale))
	m.weigh(number)
	if nearest, inBounds := number.ConvertToType(types.DoubleType).(types.Double); inBounds {
		return float64(nearest)
	}
	return math.NaN()
}

func (m *Machine) toCEL(r *payload.Reader, value payload.Value) ref.Val {
	if m.simplify(&value); !value.IsContainer() && !m.spend(len(value.Data)*stepsPerBuiltByte) {
		return overBudget()
	}
	switch value.Kind {
	case payload.Null:
		return types.NullValue
	case payload.Bool:
		return types.Bool(value.Number != 0)
	case payload.Int:
		return types.Int(value.Number)
	case payload.Uint:
		return types.Uint(value.Number)
	case payload.Double:
		return types.Double(math.Float64frombits(value.Number))
	case payload.String:
		return types.String(value.Data)
	case payload.Bytes:
		return types.Bytes(slices.Clip(value.Data)) // so that nothing can append into the record
	case payload.Decimal:
		return unscaledDecimal(value.Data, int64(value.Number))
	case payload.Instant:
		return sinceEpoch(int64(value.Number), int(value.Digits))
	case payload.List:
		return m.list(r, value)
	case payload.Map, payload.Record:
		return mapObject{m.newObject(r, value)}
	case payload.Message:
		return m.message(r, value)
	}
	return unknown
}

func (m *Machine) list(r *payload.Reader, list payload.Value) ref.Val {
	var items []ref.Val
	for entry := range r.Entries(list) {
		if !m.spend(stepsPerBuiltItem) {
			return overBudget()
		}
		item := m.toCEL(r, entry.Value)
		if types.IsUnknownOrError(item) {
			return item
		}
		items = append(items, item)
	}
	return types.NewRefValList(types.DefaultTypeAdapter, items)
}
