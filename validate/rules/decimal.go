package rules

import (
	"errors"
	"math/big"
	"reflect"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/cockroachdb/apd/v3"
)

// No decimal has more digits than this, or a larger exponent, which bounds the work of any operation.
const maxDigits = 1000

var decimalType = types.NewOpaqueType("decimal")

// decimal is the exact number of Confluent's decimal functions.
type decimal struct{ *apd.Decimal }

func bounded(number *apd.Decimal, err error) ref.Val {
	if err != nil || number.Form != apd.Finite || number.NumDigits() > maxDigits || max(number.Exponent, -number.Exponent) > maxDigits {
		return types.NewErrFromString("no such decimal")
	}
	number.Negative = number.Negative && !number.IsZero()
	return decimal{number}
}

// unscaledDecimal takes a big-endian integer in two's complement.
func unscaledDecimal(unscaled []byte, scale int64) ref.Val {
	if len(unscaled) > maxDigits {
		return bounded(nil, strconv.ErrRange)
	}
	number := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	return bounded(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(number), exponentOf(scale)), nil)
}

// exponentOf gives one that is out of bounds for a scale that is.
func exponentOf(scale int64) int32 { return -int32(min(max(scale, -maxDigits-1), maxDigits+1)) }

func toDecimal(value ref.Val) ref.Val {
	switch value := value.(type) {
	case decimal:
		return value
	case types.Double:
		return bounded(new(apd.Decimal).SetFloat64(float64(value)))
	case types.Int, types.Uint, types.String:
		if text, _ := value.ConvertToType(types.StringType).(types.String); len(text) <= 2*maxDigits {
			number, _, err := apd.NewFromString(string(text))
			return bounded(number, err)
		}
		return bounded(nil, strconv.ErrRange)
	case messageObject:
		if value.value.Shape.Declared().Name == "confluent.type.Decimal" {
			unscaled, _ := value.find(types.String("value"))
			scale, _ := value.find(types.String("scale"))
			return unscaledDecimal(unscaled.Data, int64(scale.Number))
		}
	}
	return types.NoSuchOverloadErr()
}

// withScale also takes an Avro decimal, which is bytes to a Java serializer that converts no logical types.
func withScale(value, scale ref.Val) ref.Val {
	places, _ := scale.(types.Int)
	switch value := value.(type) {
	case types.Bytes:
		return unscaledDecimal(value, int64(places))
	case decimal:
		scaled := new(apd.Decimal).Set(value.Decimal)
		scaled.Exponent = exponentOf(int64(places))
		return bounded(scaled, nil)
	}
	return types.NoSuchOverloadErr()
}

func (d decimal) Type() ref.Type { return decimalType }
func (d decimal) Value() any     { return d.Decimal }

func (d decimal) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }

func (d decimal) ConvertToType(to ref.Type) ref.Val {
	switch to {
	case types.StringType:
		return types.String(d.Text('f'))
	case types.DoubleType:
		nearest, _ := d.Float64() // out of range, it is an infinity
		return types.Double(nearest)
	case types.TypeType:
		return decimalType
	}
	return types.NoSuchOverloadErr()
}

func (d decimal) Equal(other ref.Val) ref.Val {
	number, ok := other.(decimal)
	return types.Bool(ok && d.Cmp(number.Decimal) == 0)
}
