package scan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"weir/config"
	"weir/policy"
	"weir/validate"
)

const (
	maxExamples = 3
	maxProblems = 10
	// A topic's violations are told apart up to this many kinds. The rest keep only their code.
	maxKinds = 1000
)

// Report is what a scan found. It holds no record's content.
type Report struct {
	Topics []*Topic `json:"topics"`
}

// Topic is what a scan found in one topic.
type Topic struct {
	Topic    string        `json:"topic"`
	Contract string        `json:"contract"`
	Action   config.Action `json:"on_violation"`
	// Checked is false where nothing is asked of the topic, so that it was not read.
	Checked bool `json:"checked"`
	// Complete is false if there is any problem: something was not read, or not judged.
	Complete bool     `json:"complete"`
	Problems []string `json:"problems"`

	Judged  int64 `json:"judged"`
	Refused int64 `json:"refused"`
	// Share is the part of the judged records that would be refused, from 0 to 1.
	Share float64 `json:"share"`
	// Audited records break only a rule that is on trial.
	Audited                int64 `json:"audited"`
	Undecided              int64 `json:"undecided"`
	Placeholders           int64 `json:"placeholders"`
	BehindOpenTransactions int64 `json:"behind_open_transactions"`

	// Codes counts the refused records.
	Codes      map[validate.Code]int64 `json:"codes"`
	Violations []*Violation            `json:"violations"`

	kinds map[Kind]*Violation
	// The last violation is remembered, since most are like it.
	previous     validate.Violation
	previousKind Kind
}

// Kind is what like violations share.
type Kind struct {
	Code validate.Code `json:"code"`
	Part validate.Part `json:"part"`
	// Path has [*] for any index.
	Path     string            `json:"path,omitempty"`
	Rule     string            `json:"rule,omitempty"`
	SchemaID validate.SchemaID `json:"schema_id,omitempty"`
	File     string            `json:"schema_file,omitempty"`
	Audited  bool              `json:"audited,omitempty"`
}

// Violation is the records that have one kind of violation.
type Violation struct {
	Kind
	Count int64   `json:"count"`
	Share float64 `json:"share"`
	// Examples are the first of them, and Reason is that of the very first.
	Examples []Place `json:"examples"`
	Reason   string  `json:"reason"`
	problem  string
}

// Place is where a record is.
type Place struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

func (p Place) compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Partition, other.Partition), cmp.Compare(p.Offset, other.Offset))
}

// Clean is true if every record was judged, and none would be refused.
func (r *Report) Clean() bool {
	return !slices.ContainsFunc(r.Topics, func(t *Topic) bool { return t.Refused > 0 || !t.Complete })
}

func (t *Topic) problem(text string) {
	if len(t.Problems) < maxProblems && !slices.Contains(t.Problems, text) {
		t.Problems = append(t.Problems, text)
	}
}

var index = regexp.MustCompile(`\[\d+\]`)

func (t *Topic) note(finding *policy.Finding, at Place) {
	if v := finding.Violation; *v != t.previous {
		t.previous = *v
		t.previousKind = Kind{Code: v.Code, Part: v.Part, Path: index.ReplaceAllLiteralString(v.Path, "[*]"), Rule: v.Rule, SchemaID: v.SchemaID(), File: v.Schema.File}
	}
	t.previousKind.Audited = finding.Action == config.Audit
	v := t.violation(t.previousKind)
	v.Count++
	if v.addExample(at) {
		v.Reason, v.problem = finding.String(), finding.Problem
	}
}

func (t *Topic) violation(kind Kind) *Violation {
	if t.kinds == nil {
		t.kinds = map[Kind]*Violation{}
	}
	if t.kinds[kind] == nil && len(t.kinds) >= maxKinds {
		kind = Kind{Code: kind.Code, Part: kind.Part, Audited: kind.Audited}
	}
	if t.kinds[kind] == nil {
		t.kinds[kind] = &Violation{Kind: kind}
	}
	return t.kinds[kind]
}

// addExample keeps the first places, so that the order of reading does not show.
func (v *Violation) addExample(at Place) (isFirst bool) {
	i, _ := slices.BinarySearchFunc(v.Examples, at, Place.compare)
	if i < maxExamples {
		v.Examples = slices.Insert(v.Examples, i, at)
		v.Examples = v.Examples[:min(len(v.Examples), maxExamples)]
	}
	return i == 0
}

func (t *Topic) merge(piece *Topic) {
	t.Judged += piece.Judged
	t.Undecided += piece.Undecided
	t.Placeholders += piece.Placeholders
	for _, problem := range piece.Problems {
		t.problem(problem)
	}
	for _, found := range slices.SortedFunc(maps.Values(piece.kinds), commonestFirst) {
		v := t.violation(found.Kind)
		v.Count += found.Count
		for _, at := range found.Examples {
			if v.addExample(at) {
				v.Reason, v.problem = found.Reason, found.problem
			}
		}
	}
}

func commonestFirst(a, b *Violation) int {
	return cmp.Or(cmp.Compare(b.Count, a.Count), a.Examples[0].compare(b.Examples[0]))
}

// finish leaves no list null in JSON.
func (t *Topic) finish() {
	t.Violations = slices.AppendSeq([]*Violation{}, maps.Values(t.kinds))
	slices.SortFunc(t.Violations, commonestFirst)
	t.Codes = map[validate.Code]int64{}
	for _, v := range t.Violations {
		if v.Share = t.share(v.Count); v.Audited {
			t.Audited += v.Count
		} else {
			t.Refused += v.Count
			t.Codes[v.Code] += v.Count
		}
	}
	t.Problems = append([]string{}, t.Problems...)
	slices.Sort(t.Problems)
	t.Share, t.Complete = t.share(t.Refused), len(t.Problems) == 0
}

func (t *Topic) share(count int64) float64 { return float64(count) / float64(max(1, t.Judged)) }
