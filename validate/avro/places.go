package avro

import (
	"cmp"
	"slices"

	"weir/validate/payload"
)

// places says which field each op checks. Only a fault reads it, and it holds no pointers for the collector to follow.
type places struct {
	sites []site // in the order of their ops
	steps []step
	names string
}

// A site is a value that the op at pc checks, or steps over as part of its lead.
type site struct {
	pc    uint32
	path  stepID
	kind  kind
	width uint8 // zero unless it is in the lead
}

// A step is a field's name, followed by the rest of a path. Paths share their ends.
type step struct {
	name  span
	inner stepID
}

// A stepID counts steps from one. Zero is the empty path.
type stepID uint32

type span struct{ start, end uint32 }

func (p *places) addStep(name span, inner stepID) stepID {
	p.steps = append(p.steps, step{name, inner})
	return stepID(len(p.steps))
}

// siteAt returns the value that lies offset bytes after the start of an op's lead.
func (p *places) siteAt(pc, offset int) site {
	i, _ := slices.BinarySearchFunc(p.sites, pc, func(s site, pc int) int { return cmp.Compare(int(s.pc), pc) })
	for ; p.sites[i].width != 0 && offset >= int(p.sites[i].width); i++ {
		offset -= int(p.sites[i].width)
	}
	return p.sites[i]
}

func (p *places) locate(fault *payload.Fault, path stepID) *payload.Fault {
	if path == 0 {
		return fault
	}
	step := p.steps[path-1]
	return p.locate(fault, step.inner).InField(p.names[step.name.start:step.name.end])
}
