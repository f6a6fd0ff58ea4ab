package rules

import (
	"strings"
	"time"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"weir/validate/payload"
)

// Outcome is what came of a rule. None holds anything of the record, as CEL's own errors do.
type Outcome uint8

// The outcomes. Those from Broken on are violations.
const (
	Holds      Outcome = iota
	Unknowable         // it depends on ciphertext, or on a tombstone's value
	Broken
	Undecodable
	NoSuchField
	WrongType
	Failed
	TooCostly
	outcomeCount
)

// IsViolation reports whether the record is at fault.
func (o Outcome) IsViolation() bool { return o >= Broken }

// String follows the name of a rule.
func (o Outcome) String() string {
	return [outcomeCount]string{
		Holds:       "holds",
		Unknowable:  "cannot be known",
		Broken:      "does not hold",
		Undecodable: "reads a part that cannot be decoded",
		NoSuchField: "reads a field, key or item that is not there",
		WrongType:   "meets a value of a type that it cannot work with",
		Failed:      "cannot be worked out",
		TooCostly:   "is over the cost limit",
	}[o]
}

// Input is a key or a value, as rules see it.
type Input struct {
	Value payload.Value
	// Reader reads the value if it is a container.
	Reader *payload.Reader
	// Undecodable is true if it failed its check.
	Undecodable bool
}

// Opaque is an input that rules cannot know, so that whatever depends on it passes.
var Opaque = Input{Value: payload.Value{Kind: payload.Hidden}}

// Raw is bytes that follow no schema: a string if they are UTF-8, and null if they are nil.
func Raw(data []byte) payload.Value {
	switch {
	case data == nil:
		return payload.Value{}
	case utf8.Valid(data):
		return payload.Value{Kind: payload.String, Data: data}
	}
	return payload.Value{Kind: payload.Bytes, Data: data}
}

// Machine runs rules on one record after another. One goroutine uses it. The zero value is ready, and must not be copied once used.
type Machine struct {
	Message, Key     Input
	Headers          HeaderList
	Topic, Principal string
	// PrincipalUnknown is for a command that has no producer before it.
	PrincipalUnknown bool
	Now              time.Time
	// Size is the record's, in bytes. The cost limit grows with it.
	Size int

	frame       *interpreter.ExecutionFrame
	dialect     dialect
	own         payload.Reader // counts the interpreter's work, and reads the headers
	operands    [2]Input       // of the test at hand
	limit       int
	sizes       []int // of operands, by the slot of their call
	objects     []*object
	objectsUsed int
	memos       []memo
	fields      fieldWalk
}

// Run works out a rule of the policy.
func (m *Machine) Run(e *Expression) Outcome {
	m.fund()
	return m.run(e)
}

func (m *Machine) run(e *Expression) Outcome {
	if m.frame == nil {
		m.frame, _ = interpreter.NewExecutionFrame((*activation)(m)) // an activation is always taken
	}
	m.dialect, m.objectsUsed = e.dialect, 0
	m.forget()
	result, _, err := e.program.Eval(m.frame)
	switch {
	case !m.spend(0):
		return TooCostly
	case err != nil:
		return outcomeOf(err.Error())
	case result == types.True:
		return Holds
	case result == types.False:
		return Broken
	case types.IsUnknown(result):
		return Unknowable
	}
	return WrongType
}

const undecodable = "undecodable"

func outcomeOf(problem string) Outcome {
	switch {
	case problem == undecodable:
		return Undecodable
	case strings.HasPrefix(problem, "no such key"), strings.HasPrefix(problem, "index"):
		return NoSuchField
	case strings.HasPrefix(problem, "no such overload"):
		return WrongType
	}
	return Failed
}

// activation gives the interpreter a machine's variables.
type activation Machine

// machineName is no identifier, so no rule can name it.
const machineName = "#"

func machineOf(frame *interpreter.ExecutionFrame) *Machine {
	m, _ := frame.ResolveName(machineName)
	return m.(*Machine)
}

func (*activation) Parent() interpreter.Activation { return nil }

func (a *activation) ResolveName(name string) (any, bool) {
	m := (*Machine)(a)
	if name == machineName {
		return m, true
	}
	v, found := variableNamed(name)
	if !found {
		return nil, false
	}
	return m.variable(v), true
}

func (m *Machine) variable(v Variable) ref.Val {
	if in := (Input{}); m.input(v, &in) {
		if in.Undecodable {
			return types.NewErrFromString(undecodable)
		}
		return m.toCEL(in.Reader, in.Value)
	}
	switch {
	case v == Topic:
		return types.String(m.Topic)
	case v == Principal && m.PrincipalUnknown, v == Now && m.fields.choosing:
		return unknown
	case v == Principal:
		return types.String(m.Principal)
	case v == Now:
		return types.Timestamp{Time: m.Now}
	}
	return m.fields.variable(v)
}

// input gives the variables that are read in place, and is false of the others.
func (m *Machine) input(v Variable, into *Input) bool {
	switch v {
	case Message:
		*into = m.Message
	case Key:
		*into = m.Key
	case Headers:
		*into = Input{Value: payload.Value{Kind: payload.Map, Shape: &m.Headers}, Reader: &m.own}
	case fieldValue:
		*into = Input{Value: m.fields.leaf.Value}
	default:
		return false
	}
	return true
}

// Release lets go of the last record's bytes.
func (m *Machine) Release() {
	m.Message, m.Key, m.fields.leaf, m.fields.in = Input{}, Input{}, payload.Leaf{}, Input{}
	m.forget()
	clear(m.operands[:])
	clear(m.Headers[:cap(m.Headers)])
	for _, o := range m.objects {
		*o = object{}
	}
}
