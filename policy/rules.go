package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"weir/config"
	"weir/validate"
	"weir/validate/rules"
)

// rule is one of the policy's own.
type rule struct {
	*config.Rule
	*rules.Expression
	violations map[rules.Outcome]*validate.Violation
}

// ruling is a rule with what it does in one direction.
type ruling struct {
	*rule
	action config.Action
}

// rulings are a contract's rules for one direction, the strongest first.
type rulings struct {
	list  []ruling
	reads rules.Uses
}

func compileRules(c *config.Contract) (compiled []*rule, err error) {
	for i := range c.Rules {
		r := &rule{Rule: &c.Rules[i], violations: map[rules.Outcome]*validate.Violation{}}
		at := r.At.Key("cel")
		switch r.Expression, err = rules.Compile(r.CEL); {
		case err != nil:
			return nil, at.Errorf("the rule %s does not compile: %v", r.Name, err)
		case r.Selects.Has(rules.Message) && !c.Value.Decodes():
			return nil, at.Errorf("the rule %s reads a field of message, and the value has no schema; give it one, or format: json", r.Name)
		case r.Selects.Has(rules.Key) && !c.Key.Decodes():
			return nil, at.Errorf("the rule %s reads a field of key, and the key has no schema; write key: {schema: required}", r.Name)
		}
		part := cmp.Or(partsRead[r.Reads], validate.Record)
		for outcome := rules.Broken; outcome <= rules.TooCostly; outcome++ {
			r.violations[outcome] = &validate.Violation{Code: validate.RuleFailed, Part: part, Rule: r.Name, Problem: fmt.Sprintf("the rule %q %s", r.Name, outcome)}
		}
		compiled = append(compiled, r)
	}
	return compiled, nil
}

var partsRead = map[rules.Uses]validate.Part{1 << rules.Message: validate.Value, 1 << rules.Key: validate.Key}

// rulingsOn takes a contract whose actions are final.
func (c *Contract) rulingsOn(direction Direction, observing bool) (r rulings) {
	for _, rule := range c.entry.rules {
		if direction == Fetch && rule.Reads.ConcernsProducer() {
			continue
		}
		own := rule.OnViolation
		if observing {
			own = ""
		}
		r.list, r.reads = append(r.list, ruling{rule, own}), r.reads|rule.Reads
	}
	slices.SortStableFunc(r.list, func(a, b ruling) int {
		switch a, b := a.under(c.actionOn(direction), direction), b.under(c.actionOn(direction), direction); {
		case a.Outranks(b):
			return -1
		case b.Outranks(a):
			return 1
		}
		return 0
	})
	return r
}

// under is the rule's action, given the contract's. A consumer is never treated more harshly than on_fetch says.
func (r *ruling) under(contract config.Action, direction Direction) config.Action {
	if r.action == "" || direction == Fetch && r.action.Outranks(contract) {
		return contract
	}
	return r.action
}

func (c *Contract) rulings(direction Direction) *rulings {
	if direction == Fetch {
		return &c.fetchRules
	}
	return &c.produceRules
}

func (c *Contract) explainRules() (terms []Term) {
	for _, r := range c.produceRules.list {
		action := string(r.under(c.Action, Produce))
		if r.Reads.ConcernsProducer() {
			action += ", for producers only"
		}
		terms = append(terms, Term{"rules." + r.Name, fmt.Sprintf("%s (%s)", strings.Join(strings.Fields(r.CEL), " "), action)})
	}
	if c.entry.SchemaRules != "" {
		terms = append(terms, Term{"schema_rules", string(c.entry.SchemaRules)})
	}
	return terms
}
