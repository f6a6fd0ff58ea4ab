package policy

import (
	"cmp"
	"maps"
	"slices"

	"weir/config"
	"weir/validate"
)

// A batch's violations are told apart up to this many kinds. The rest keep only their code.
const maxTallies = 32

// Tally is how many records of a batch have one violation, and the first of them.
// Its Index is -1 where no record is listed.
type Tally struct {
	Finding
	Count int
}

type tallyKey struct {
	violation validate.Violation
	action    config.Action
}

// Tallies folds like violations into exact counts, in the order of their first records.
func (v *Verdict) Tallies() []Tally {
	var tallies []Tally
	find := func(key *tallyKey) int {
		return slices.IndexFunc(tallies, func(t Tally) bool { return *t.Violation == key.violation && t.Action == key.action })
	}
	add := func(first Finding, count int) {
		key := tallyKey{*first.Violation, first.Action}
		i := find(&key)
		if i < 0 && len(tallies) >= maxTallies {
			key = others(&first)
			i = find(&key)
		}
		if i < 0 {
			first.Violation = new(key.violation)
			i, tallies = len(tallies), append(tallies, Tally{Finding: first})
		}
		tallies[i].Count += count
	}
	for _, finding := range v.Findings {
		add(finding, 1)
	}
	byCode := func(a, b tallyKey) int {
		return cmp.Or(cmp.Compare(a.violation.Code, b.violation.Code), cmp.Compare(a.action, b.action))
	}
	for _, key := range slices.SortedFunc(maps.Keys(v.unlisted), byCode) {
		add(Finding{Violation: &key.violation, Action: key.action, Index: -1}, v.unlisted[key])
	}
	return tallies
}

func others(finding *Finding) tallyKey {
	return tallyKey{validate.Violation{Code: finding.Code, Part: validate.Record, Problem: "one of many more in its batch"}, finding.Action}
}
