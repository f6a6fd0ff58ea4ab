package policy

import (
	"maps"
	"slices"

	"weir/validate"
)

// A batch's violations are told apart up to this many kinds. The rest keep only their code.
const maxTallies = 32

// Tally is how many records of a batch have one violation.
type Tally struct {
	validate.Violation
	Count int
}

// Tallies folds like violations into exact counts, in the order of their first records.
func (v *Verdict) Tallies() []Tally {
	var tallies []Tally
	add := func(violation validate.Violation, count int) {
		i := slices.IndexFunc(tallies, func(t Tally) bool { return t.Violation == violation })
		if i < 0 && len(tallies) >= maxTallies {
			violation = others(violation.Code)
			i = slices.IndexFunc(tallies, func(t Tally) bool { return t.Violation == violation })
		}
		if i < 0 {
			i, tallies = len(tallies), append(tallies, Tally{Violation: violation})
		}
		tallies[i].Count += count
	}
	for _, finding := range v.Findings {
		add(*finding.Violation, 1)
	}
	for _, code := range slices.Sorted(maps.Keys(v.unlisted)) {
		add(others(code), v.unlisted[code])
	}
	return tallies
}

func others(code validate.Code) validate.Violation {
	return validate.Violation{Code: code, Part: validate.Record, Problem: "one of many more in its batch"}
}
