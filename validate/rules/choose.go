package rules

import (
	"cel.dev/cel-go/common/types"

	"weir/validate/payload"
)

type choiceKey struct {
	rule     *schemaRule
	declared *payload.Declaration
}

// Choose implements payload.Visitor, so that a field rule decodes only the fields that it can apply to.
func (w *fieldWalk) Choose(declared *payload.Declaration) []int {
	if chosen, known := w.chosen[choiceKey{w.rule, declared}]; known {
		return chosen
	}
	if w.chosen == nil || len(w.chosen) >= maxRemembered {
		w.chosen = map[choiceKey][]int{}
	}
	all, leads := w.survey(declared)
	for _, d := range all {
		var chosen []int
		for i := range d.Fields {
			if leads[&d.Fields[i]] {
				chosen = append(chosen, i)
			}
		}
		w.chosen[choiceKey{w.rule, d}] = chosen
	}
	return w.chosen[choiceKey{w.rule, declared}]
}

// survey finds all the types under one, and the fields that the rule may take or that lead to such.
func (w *fieldWalk) survey(top *payload.Declaration) (all []*payload.Declaration, leads map[*payload.Field]bool) {
	type use struct {
		field *payload.Field
		owner *payload.Declaration
	}
	var wanted []use
	holders := map[*payload.Declaration][]use{top: nil}
	all = append(all, top)
	for i := 0; i < len(all); i++ { // the list grows
		for f := range all[i].Fields {
			here := use{&all[i].Fields[f], all[i]}
			if w.mayTake(here.field, here.owner.Name) {
				wanted = append(wanted, here)
			}
			for _, inner := range here.field.Holds {
				if _, seen := holders[inner]; !seen {
					all = append(all, inner)
				}
				holders[inner] = append(holders[inner], here)
			}
		}
	}
	for leads = map[*payload.Field]bool{}; len(wanted) > 0; wanted = wanted[1:] {
		leads[wanted[0].field] = true
		wanted = append(wanted, holders[wanted[0].owner]...)
		delete(holders, wanted[0].owner)
	}
	return all, leads
}

// mayTake tries the rule's guard on what the schema says of a field, in a machine of its own so that no record pays for it.
func (w *fieldWalk) mayTake(field *payload.Field, scope string) bool {
	facts := &fieldFacts{w.set.possibleTags(field.Name, field.Tags), types.String(field.Name), unknown, unknown}
	if scope != "" {
		facts = w.factsOf(field, scope)
	}
	if taken := w.rule.takes(facts.tags); !taken || w.rule.guard == nil {
		return taken
	}
	trial := Machine{Message: Opaque, fields: fieldWalk{choosing: true, facts: facts, leaf: payload.Leaf{Value: Opaque.Value}}}
	return trial.Run(w.rule.guard) != Broken
}
