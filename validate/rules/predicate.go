package rules

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"weir/validate/payload"
)

// predicate tests text where it lies.
type predicate struct {
	id           int64
	operand      interpreter.InterpretableV2
	path         *path // the operand, if it is one
	holds        func(text []byte) bool
	stepsPerByte int
	// A deep one takes any value, and looks at all the text that is stored in it.
	deep bool
	// With numbers, it also looks at the digits of an integer that it is given by itself.
	numbers bool
}

func (p *predicate) ID() int64 { return p.id }

func (p *predicate) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, p.Exec)
}

func (p *predicate) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	m := machineOf(frame)
	if p.path != nil {
		if in := &m.operands[0]; p.path.follow(m, frame, in) && (in.Value.Kind == payload.String || p.deep && in.Value.IsContainer()) {
			return types.Bool(p.inPayload(m, in.Reader, &in.Value))
		}
	}
	switch value := p.operand.Exec(frame).(type) {
	case *types.Err, *types.Unknown:
		return value
	case types.String:
		return types.Bool(p.inValue(m, value))
	default:
		if !p.deep {
			return types.NoSuchOverloadErr()
		}
		return types.Bool(p.inValue(m, value))
	}
}

func (p *predicate) inText(m *Machine, text []byte) bool {
	return m.spend(len(text)*p.stepsPerByte) && p.holds(text)
}

func (p *predicate) inPayload(m *Machine, r *payload.Reader, value *payload.Value) bool {
	if !value.IsContainer() {
		isText := value.Kind == payload.String || value.Kind == payload.Bytes || value.Kind == payload.Fixed
		return isText && p.inText(m, value.Data)
	}
	for entry := range r.Entries(*value) {
		if value.Kind == payload.Map && p.inPayload(m, r, &entry.Key) || p.inPayload(m, r, &entry.Value) {
			return true
		}
	}
	return false
}

func (p *predicate) inValue(m *Machine, value ref.Val) bool {
	switch value := value.(type) {
	case types.String:
		return m.spend(len(value)*stepsPerBuiltByte) && p.inText(m, []byte(value))
	case types.Bytes:
		return p.inText(m, value)
	case types.Int:
		return p.numbers && value > 0 && p.holds(m.digitsOf(uint64(value)))
	case types.Uint:
		return p.numbers && p.holds(m.digitsOf(uint64(value)))
	case view:
		in := value.input()
		return p.inPayload(m, in.Reader, &in.Value)
	case traits.Iterable:
		mapper, isMap := value.(traits.Mapper)
		for items := value.Iterator(); items.HasNext() == types.True && m.spend(payload.EntrySteps); {
			if item := items.Next(); p.inValue(m, item) || isMap && p.inValue(m, mapper.Get(item)) {
				return true
			}
		}
	}
	return false
}
