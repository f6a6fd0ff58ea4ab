package rules

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"weir/validate/payload"
)

// The library's own limit is not used: it is the same for records of any size,
// allocates for each, and does not see the work of decoding.
const (
	stepsPerRecord = 1 << 20
	stepsPerByte   = 256
	maxSteps       = 1 << 28

	// What is built costs more than what is read, which bounds memory too.
	stepsPerBuiltByte = 4
	stepsPerBuiltItem = 96
	stepsPerDecimal   = 512
	stepsPerDigit     = 16
	stepsPerNode      = 8
)

// fund starts a rule's budget. Each reader counts down from the whole of it.
func (m *Machine) fund() {
	m.limit = min(stepsPerRecord+stepsPerByte*m.Size, maxSteps)
	m.own.Left = m.limit
	for _, r := range [...]*payload.Reader{m.Message.Reader, m.Key.Reader} {
		if r != nil {
			r.Left = m.limit
		}
	}
}

// spend reports whether the rule is still within its budget.
func (m *Machine) spend(steps int) bool {
	m.own.Left -= min(steps, maxSteps+1)
	left := m.own.Left
	for _, r := range [...]*payload.Reader{m.Message.Reader, m.Key.Reader} {
		if r != nil {
			left -= m.limit - r.Left
		}
	}
	return left >= 0
}

func overBudget() ref.Val { return types.NewErrFromString(TooCostly.String()) }

// toll is what an operand pays for, before the function or loop that takes it runs.
type toll struct {
	// perItem is the weight of a loop's body, and zero for a function's operand.
	perItem int
	// Some functions take time, or make a result, that is the product of two sizes. Each of their
	// operands notes its size in the slot, and pays for that times the one before, or else times factor.
	product bool
	first   bool
	slot    int
	factor  int
	divisor int
}

type metered struct {
	interpreter.InterpretableV2
	toll
}

func (t *metered) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, t.Exec)
}

func (t *metered) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	value, m := t.InterpretableV2.Exec(frame), machineOf(frame)
	steps := 0
	if t.perItem > 0 {
		steps = t.perItem * count(value)
	} else if size := m.weigh(value); t.product {
		steps = t.multiply(m, size)
	}
	if !m.spend(steps) {
		return overBudget()
	}
	return value
}

func (t *toll) multiply(m *Machine, size int) (steps int) {
	for len(m.sizes) <= t.slot {
		m.sizes = append(m.sizes, 0)
	}
	if t.first {
		m.sizes[t.slot] = size
		return size * t.factor / t.divisor
	}
	return m.sizes[t.slot] * size / t.divisor
}

func count(value ref.Val) int {
	if sized, ok := value.(traits.Sizer); ok {
		size, _ := sized.Size().(types.Int)
		return int(size)
	}
	return 0
}

// weigh charges for all that is in a value, and returns its length. The payload's own containers charge as they are read.
func (m *Machine) weigh(value ref.Val) (length int) {
	switch value := value.(type) {
	case types.String:
		length = len(value)
	case types.Bytes:
		length = len(value)
	case decimal:
		m.spend(stepsPerDecimal + stepsPerDigit*int(value.NumDigits()+int64(max(value.Exponent, -value.Exponent))))
	case mapObject:
	case traits.Iterable:
		mapper, isMap := value.(traits.Mapper)
		for items := value.Iterator(); items.HasNext() == types.True && m.spend(payload.EntrySteps); length++ {
			item := items.Next()
			if m.weigh(item); isMap {
				m.weigh(mapper.Get(item))
			}
		}
	}
	m.spend(length * stepsPerBuiltByte)
	return length
}
