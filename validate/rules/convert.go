package rules

import (
	"math"
	"math/big"
	"slices"
	"strconv"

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
		if value.Kind = payload.String; m.asConfluent || value.Data == nil {
			value.Kind = payload.Int
		}
	case payload.Decimal:
		if value.Kind = payload.Bytes; !m.asConfluent {
			*value = payload.DoubleValue(m.nearestDouble(value.Data, int(value.Number)), false)
		}
	}
}

// nearestDouble takes an unscaled decimal, which is a big-endian integer in two's complement.
func (m *Machine) nearestDouble(unscaled []byte, scale int) float64 {
	const exactBytes, exactPowers = 6, 22
	for len(unscaled) > 1 && unscaled[0] == byte(int8(unscaled[1])>>7) {
		unscaled = unscaled[1:]
		m.spend(1)
	}
	if len(unscaled) <= exactBytes && scale <= exactPowers {
		number := int64(int8(unscaled[0]))
		for _, b := range unscaled[1:] {
			number = number<<8 | int64(b)
		}
		return float64(number) / math.Pow10(scale)
	}
	if !m.spend(len(unscaled) * len(unscaled)) {
		return math.NaN()
	}
	number := new(big.Int).SetBytes(unscaled)
	if unscaled[0] >= 0x80 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	nearest, _ := strconv.ParseFloat(number.String()+"e-"+strconv.Itoa(scale), 64) // out of range, it is an infinity
	return nearest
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
