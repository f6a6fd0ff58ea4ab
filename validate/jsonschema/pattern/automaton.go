package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// Past these sizes a pattern backtracks instead, so that compiling stays quick and its result small.
const (
	maxClasses     = 255
	maxTreeSize    = 8_000
	maxTransitions = 16_000
	maxBuildSteps  = 1_000_000
)

// automaton takes one step per character. A state is the offset of its row,
// which holds the next state for each class, and first whether the text may end here.
type automaton struct {
	rows    []uint16
	ascii   [utf8.RuneSelf]uint8
	starts  []rune // of the runs of characters beyond ASCII that share a class
	classes []uint8
}

func (a *automaton) match(text []byte) bool {
	rows, state := a.rows, 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; c < utf8.RuneSelf {
			state = int(rows[state+int(a.ascii[c])])
			continue
		}
		r, width := utf8.DecodeRune(text[i:])
		run, exact := slices.BinarySearch(a.starts, r)
		if !exact {
			run--
		}
		state = int(rows[state+int(a.classes[run])])
		i += width - 1
	}
	return rows[state] != 0
}

// builder makes the subset construction. A state is the instructions that wait for input.
type builder struct {
	program *syntax.Prog
	visited []int
	round   int
	steps   int
}

func newAutomaton(tree *syntax.Regexp) *automaton {
	if size(tree, 1) > maxTreeSize {
		return nil
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil
	}
	a := new(automaton)
	samples := a.classify(tree)
	if samples == nil {
		return nil
	}
	b := builder{program: program, visited: make([]int, len(program.Inst))}
	start := uint32(program.Start)
	states := [][]uint32{b.follow([]uint32{start}, syntax.EmptyBeginText)}
	offsets := map[string]uint16{}
	for i, context := 0, syntax.EmptyBeginText; i < len(states); i, context = i+1, 0 {
		a.rows = append(a.rows, 0)
		if b.matched(b.follow(states[i], context|syntax.EmptyEndText)) {
			a.rows[len(a.rows)-1] = 1
		}
		for _, sample := range samples {
			next := b.follow(append(b.consume(states[i], sample), start), 0)
			name := stateName(next)
			if _, known := offsets[name]; !known {
				offsets[name] = uint16(len(states) * (len(samples) + 1))
				states = append(states, next)
			}
			a.rows = append(a.rows, offsets[name])
		}
		if len(states)*(len(samples)+1) > maxTransitions || b.steps > maxBuildSteps {
			return nil
		}
	}
	a.rows = slices.Clone(a.rows)
	return a
}

func stateName(state []uint32) string {
	var name []byte
	for _, pc := range state {
		name = binary.AppendUvarint(name, uint64(pc))
	}
	return string(name)
}

// classify groups the characters that the pattern cannot tell apart, and returns one of each group.
func (a *automaton) classify(tree *syntax.Regexp) (samples []rune) {
	sets := characterSets(tree, nil)
	if len(sets) > maxClasses {
		return nil
	}
	var starts []rune
	for r := range rune(utf8.RuneSelf + 1) {
		starts = append(starts, r)
	}
	for _, set := range sets {
		for i, r := range set {
			starts = append(starts, r+rune(i%2))
		}
	}
	slices.Sort(starts)
	classes := map[string]uint8{}
	membership := make([]byte, len(sets))
	for _, r := range slices.Compact(starts) {
		for i, set := range sets {
			membership[i] = 0
			if contains(set, r) {
				membership[i] = 1
			}
		}
		class, known := classes[string(membership)]
		if !known {
			if samples = append(samples, r); len(samples) > maxClasses {
				return nil
			}
			class = uint8(len(samples))
			classes[string(membership)] = class
		}
		if r < utf8.RuneSelf {
			a.ascii[r] = class
		} else if len(a.classes) == 0 || a.classes[len(a.classes)-1] != class {
			a.starts, a.classes = append(a.starts, r), append(a.classes, class)
		}
	}
	return samples
}

func characterSets(tree *syntax.Regexp, sets [][]rune) [][]rune {
	if tree.Op == syntax.OpCharClass && !slices.ContainsFunc(sets, func(set []rune) bool { return slices.Equal(set, tree.Rune) }) {
		return append(sets, tree.Rune)
	}
	for _, sub := range tree.Sub {
		sets = characterSets(sub, sets)
	}
	return sets
}

// contains looks in sorted pairs of first and last characters.
func contains(set []rune, r rune) bool {
	i, exact := slices.BinarySearch(set, r)
	return exact || i%2 == 1
}

func (b *builder) matched(state []uint32) bool {
	return len(state) == 1 && b.program.Inst[state[0]].Op == syntax.InstMatch
}

func (b *builder) consume(state []uint32, r rune) (next []uint32) {
	if b.matched(state) {
		return slices.Clone(state)
	}
	b.steps += len(state)
	for _, pc := range state {
		if inst := &b.program.Inst[pc]; inst.Op != syntax.InstEmptyWidth && inst.MatchRune(r) {
			next = append(next, inst.Out)
		}
	}
	return next
}

// follow takes every step that needs no input. A match, once reached, is the whole state.
func (b *builder) follow(from []uint32, context syntax.EmptyOp) (state []uint32) {
	b.round++
	for pending := slices.Clone(from); len(pending) > 0; b.steps++ {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if b.visited[pc] == b.round {
			continue
		}
		b.visited[pc] = b.round
		switch inst := &b.program.Inst[pc]; {
		case inst.Op == syntax.InstMatch:
			return []uint32{pc}
		case inst.Op == syntax.InstAlt:
			pending = append(pending, inst.Out, inst.Arg)
		case inst.Op == syntax.InstNop, inst.Op == syntax.InstCapture,
			inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^context == 0:
			pending = append(pending, inst.Out)
		case inst.Op != syntax.InstFail:
			state = append(state, pc)
		}
	}
	slices.Sort(state)
	return state
}
