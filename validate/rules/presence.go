package rules

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"weir/validate/payload"
)

// presence is has(path.name), which need not decode the field.
type presence struct {
	interpreter.InterpretableV2
	holder *path
	name   string
}

func (p *presence) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, p.Exec)
}

func (p *presence) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	m := machineOf(frame)
	in := &m.operands[0]
	if !m.spend(0) {
		return overBudget()
	}
	if !p.holder.follow(m, frame, in) || !in.Value.IsContainer() || in.Value.Kind == payload.List {
		return p.InterpretableV2.Exec(frame)
	}
	return types.Bool(in.Reader.Enter(&in.Value, p.name) && !in.Value.Unset)
}
