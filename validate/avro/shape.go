package avro

import "weir/validate/payload"

// A record's fields are cut into stretches: after each container, and after this many others.
// Any field is then reached by passing whole stretches, and a few scalars.
const maxStretch = 16

// A shape is a type, ready to be read. It passes over values with the routines of the same walk that checks them.
type shape struct {
	*node
	program *Program
	whole   int      // the routine for one value
	inner   []*shape // by member
	labels  [][]byte // the names of its fields, or its symbols

	declared  *payload.Declaration
	stretches []int // routines
	ways      []way // by field
}

// A way leads to a field: past so many stretches, and then through a routine, unless that is zero.
type way struct{ stretches, rest int }

type shaper struct {
	program *Program
	shapes  map[*node]*shape
	types   []*node // one for each routine
}

func newShapes(root *node) *shape {
	s := shaper{program: new(Program), shapes: map[*node]*shape{}}
	top := s.shapeOf(root)
	*s.program = *assemble(s.types...)
	return top
}

func (s *shaper) routine(n *node) int {
	s.types = append(s.types, n)
	return len(s.types) - 1
}

func (s *shaper) shapeOf(n *node) *shape {
	if known := s.shapes[n]; known != nil {
		return known
	}
	made := &shape{node: n, program: s.program, whole: s.routine(n)}
	s.shapes[n] = made
	for _, symbol := range n.symbols {
		made.labels = append(made.labels, []byte(symbol))
	}
	if n.kind == kindRecord {
		made.declared = &payload.Declaration{Name: n.space.fullName(n.name)}
	}
	for _, member := range n.members {
		made.inner = append(made.inner, s.shapeOf(member.node))
	}
	if n.kind == kindRecord {
		s.cut(made)
	}
	return made
}

func (s *shaper) cut(record *shape) {
	fields := func(from, to int) int { return s.routine(&node{kind: kindRecord, members: record.members[from:to]}) }
	start := 0
	for i, field := range record.members {
		record.declared.Add(payload.Field{Name: field.name, Tags: field.tags, Holds: record.inner[i].records()})
		record.labels = append(record.labels, []byte(field.name))
		way := way{stretches: len(record.stretches)}
		if i > start {
			way.rest = fields(start, i)
		}
		record.ways = append(record.ways, way)
		if end := i + 1; end-start == maxStretch || end == len(record.members) || field.node.mayContain() {
			record.stretches, start = append(record.stretches, fields(start, end)), end
		}
	}
}

func (s *shape) records() (found []*payload.Declaration) {
	if s.declared != nil {
		return []*payload.Declaration{s.declared}
	}
	for _, inner := range s.inner {
		found = append(found, inner.records()...)
	}
	return found
}

func (n *node) mayContain() bool {
	if n.kind != kindUnion {
		return len(n.members) > 0
	}
	for _, branch := range n.members {
		if len(branch.node.members) > 0 {
			return true
		}
	}
	return false
}
