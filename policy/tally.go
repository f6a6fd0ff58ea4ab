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

// Tallies are like violations folded into exact counts, in the order of their first records.
type Tallies []Tally

// Tallies folds the verdict's violations.
func (v *Verdict) Tallies() (tallies Tallies) {
	tallies.Add(v, nil)
	return tallies
}

// Add folds in a verdict's violations at the wanted offsets. Nil wants all.
func (t *Tallies) Add(v *Verdict, wanted func(offset int64) bool) {
	for _, finding := range v.Findings {
		if wanted == nil || wanted(finding.Offset) {
			t.add(finding, 1)
		}
	}
	if v.unlisted == nil {
		return
	}
	byCode := func(a, b tallyKey) int {
		return cmp.Or(cmp.Compare(a.violation.Code, b.violation.Code), cmp.Compare(a.action, b.action))
	}
	for _, key := range slices.SortedFunc(maps.Keys(v.unlisted), byCode) {
		t.add(Finding{Violation: &key.violation, Action: key.action, Index: -1}, v.unlisted[key])
	}
}

func (t *Tallies) add(first Finding, count int) {
	key := tallyKey{*first.Violation, first.Action}
	i := t.find(&key)
	if i < 0 && len(*t) >= maxTallies {
		key = others(&first)
		i = t.find(&key)
	}
	if i < 0 {
		first.Violation = new(key.violation)
		i, *t = len(*t), append(*t, Tally{Finding: first})
	}
	(*t)[i].Count += count
}

func (t Tallies) find(key *tallyKey) int {
	return slices.IndexFunc(t, func(t Tally) bool { return *t.Violation == key.violation && t.Action == key.action })
}

func others(finding *Finding) tallyKey {
	return tallyKey{validate.Violation{Code: finding.Code, Part: validate.Record, Problem: "one of many more in its batch"}, finding.Action}
}
