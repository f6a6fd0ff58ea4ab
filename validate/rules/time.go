package rules

import (
	"math"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// declareEpochs adds Confluent's timestamp(count, digits), where 3 digits are milliseconds.
func declareEpochs() cel.EnvOption {
	return declare(overloads.TypeConvertTimestamp, []*cel.Type{cel.DynType, cel.IntType}, cel.TimestampType, cel.BinaryBinding(func(value, digits ref.Val) ref.Val {
		switch value := value.(type) {
		case types.Timestamp: // an Avro timestamp, which knows its own unit
			return value
		case types.Int:
			return sinceEpoch(int64(value), int(digits.(types.Int)))
		}
		return types.NoSuchOverloadErr()
	}))
}

func sinceEpoch(count int64, digits int) ref.Val {
	if digits < 0 || digits > 9 || digits%3 != 0 {
		return types.NewErrFromString("no such precision")
	}
	perSecond := int64(math.Pow10(digits))
	second := types.Int(count / perSecond).ConvertToType(types.TimestampType)
	if at, inRange := second.(types.Timestamp); inRange {
		return at.Add(types.Duration{Duration: time.Duration(count % perSecond * (int64(time.Second) / perSecond))})
	}
	return second
}
