package rules

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"weir/validate/payload"
)

// A memo keeps one of the first containers that a rule takes out of another,
// so that a loop which names it, as in m.all(k, m[k] > 0), decodes it once.
type memo struct {
	holder identity
	name   types.String
	value  ref.Val
}

const maxMemos = 16

type identity struct {
	start  *byte
	length int
	shape  payload.Shape
}

func identityOf(container *payload.Value) identity {
	if len(container.Data) == 0 {
		return identity{shape: container.Shape}
	}
	return identity{&container.Data[0], len(container.Data), container.Shape}
}

func (m *Machine) recall(holder *payload.Value, name types.String) ref.Val {
	for i := range m.memos {
		if memo := &m.memos[i]; memo.name == name && memo.holder == identityOf(holder) {
			return memo.value
		}
	}
	return nil
}

func (m *Machine) remember(holder *payload.Value, name types.String, value ref.Val) {
	if len(m.memos) < maxMemos {
		m.memos = append(m.memos, memo{identityOf(holder), name, value})
	}
}

func (m *Machine) forget() {
	clear(m.memos)
	m.memos = m.memos[:0]
}
