package avro

import (
	"math"
	"slices"
)

// An assembler lays out a program's routines.
type assembler struct {
	program *Program
	tasks   []task // one for each of program.routines
	records map[*node]body
	names   []byte
}

// A task is a routine yet to be laid out: a value, after a key if it is a map's entry.
type task struct {
	node  *node
	keyed bool
}

// assemble gives the types the first routines, in their order.
func assemble(types ...*node) *Program {
	p := new(Program)
	a := assembler{program: p, records: map[*node]body{}}
	for _, n := range types {
		a.reserve(task{node: n})
	}
	done := map[task]routine{}
	for i := 0; i < len(a.tasks); i++ { //nolint:intrange // laying out one task reserves others
		task := a.tasks[i]
		routine, ok := done[task]
		if !ok {
			routine = a.layOut(a.bodyOf(task))
			done[task] = routine
		}
		p.routines[i].start, p.routines[i].height = routine.start, routine.height
	}
	// Programs are cached by the thousand, so they keep no room to grow.
	p.ops, p.routines = slices.Clone(p.ops), slices.Clone(p.routines)
	p.places = places{slices.Clone(p.places.sites), slices.Clone(p.places.steps), string(a.names)}
	return p
}

func (a *assembler) reserve(t task) uint32 {
	a.tasks = append(a.tasks, t)
	a.program.routines = append(a.program.routines, routine{})
	return uint32(len(a.tasks) - 1)
}

func (a *assembler) bodyOf(t task) body {
	if !t.keyed {
		return a.flatten(t.node)
	}
	value := a.inline(t.node)
	return body{slices.Concat(single(kindMapKey, op{code: opString}).leaves, value.leaves), value.height}
}

func (a *assembler) layOut(b body) routine {
	p := a.program
	start := len(p.ops)
	var lead uint8
	for _, leaf := range b.leaves {
		site := site{pc: uint32(len(p.ops)), path: leaf.path, kind: leaf.kind}
		if leaf.op.code == opFixed && leaf.op.arg <= uint32(math.MaxUint8-lead) {
			site.width = uint8(leaf.op.arg)
			lead += site.width
		} else {
			leaf.op.lead, lead = lead, 0
			p.ops = append(p.ops, leaf.op)
		}
		p.places.sites = append(p.places.sites, site)
	}
	p.ops = append(p.ops, op{code: opEnd, lead: lead, arg: uint32(start)})
	return routine{start: uint32(start), height: b.height}
}

func (a *assembler) addName(name string) span {
	start := len(a.names)
	a.names = append(a.names, name...)
	return span{uint32(start), uint32(len(a.names))}
}
