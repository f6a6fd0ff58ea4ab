// Package report summarises an audit log for a security review.
package report

import (
	"slices"
	"time"

	"weir/audit"
)

// Report is what a log says, as far as a Filter admits it. The Proof is always of the whole log.
type Report struct {
	Proof  *audit.Proof `json:"proof"`
	Filter Filter       `json:"filter"`
	From   time.Time    `json:"from,omitzero"`
	To     time.Time    `json:"to,omitzero"`

	Records audit.Sums `json:"records"`
	// Violations counts records. Unattributed ones were folded past what the filter asks about.
	Violations         int64 `json:"violations"`
	Unattributed       int64 `json:"unattributed_violations,omitempty"`
	Logins             int64 `json:"logins"`
	FailedLogins       int64 `json:"failed_logins"`
	Refused            int64 `json:"refused"`
	RefusedInOutages   int64 `json:"refused_in_outages"`
	DeadLetterFailures int64 `json:"dead_letter_failures"`

	Timeline Timeline `json:"timeline"`
	Tables   Tables   `json:"tables"`
	// Changes are the latest of AllChanges, newest first.
	Changes    []Change `json:"changes"`
	AllChanges int64    `json:"all_changes"`

	lastTime []byte
	now      time.Time // lastTime, parsed
}

// Change is an administrative request that worked, a reload, a replay or a start.
type Change struct {
	Time      time.Time `json:"time"`
	What      Cell      `json:"what"`
	Principal Cell      `json:"principal"`
	Resource  Cell      `json:"resource"`
	Detail    Cell      `json:"detail"`
	Count     int64     `json:"count"`
	// Result is empty where weir did not learn it.
	Result audit.Result `json:"result,omitempty"`
}

const (
	maxChanges = 1000
	// The rarest code may be the gravest, so none is left out.
	everyCode = 50
)

// Build verifies and summarises in one reading, in memory that does not grow with the log.
func Build(sources []audit.Source, checks audit.Checks, filter Filter, top int) (*Report, error) {
	r := &Report{Filter: filter, Tables: newTables(), Changes: []Change{}}
	checks.Visit = r.visit
	var err error
	if r.Proof, err = audit.Verify(sources, checks); err != nil {
		return nil, err
	}
	for _, table := range r.Tables.all() {
		if table == r.Tables.Codes || table == r.Tables.Actions {
			table.rank(max(top, everyCode))
		} else {
			table.rank(top)
		}
	}
	r.trimChanges()
	slices.Reverse(r.Changes)
	r.Timeline.finish(r.From, r.To)
	return r, nil
}

func (r *Report) visit(line *audit.Line) {
	if string(line.Time) != string(r.lastTime) {
		r.lastTime, r.now = append(r.lastTime[:0], line.Time...), line.Time.Time()
	}
	if !r.Filter.admitsTime(r.now) {
		return
	}
	if r.From.IsZero() || r.now.Before(r.From) {
		r.From = r.now
	}
	if r.now.After(r.To) {
		r.To = r.now
	}
	switch r.Filter.match(line) {
	case matches:
		r.count(line)
	case mayMatch:
		if line.Kind.Is(audit.Violation) {
			r.Unattributed += line.Count
		}
	case differs:
	}
}

func (r *Report) count(line *audit.Line) {
	t := &r.Tables
	switch audit.Kind(line.Kind) {
	case audit.Violation:
		r.countViolation(line)
	case audit.Totals:
		r.Records = r.Records.Plus(line.Sums)
		t.Unchecked.add(line, line.Unchecked)
		t.Checked.add(line, line.Checked)
		t.Fetched.add(line, line.Fetched)
	case audit.Unchecked:
		t.Unjudged.add(line, line.Count)
	case audit.Refused:
		r.Refused += line.Count
		t.Refused.add(line, line.Count)
	case audit.Outage:
		r.RefusedInOutages += line.Count
	case audit.DeadLetter:
		if line.Failed() {
			r.DeadLetterFailures += line.Count
		}
	case audit.Authentication:
		if line.Failed() {
			r.FailedLogins += line.Count
			t.FailedLogins.add(line, line.Count)
		} else {
			r.Logins += line.Count
		}
	case audit.Admin:
		// Attempts are ranked apart, so that a flood of them cannot push a change off the list.
		if line.Failed() {
			t.FailedChanges.add(line, line.Count)
		} else {
			r.addChange(line, line.API.String(), reason.cell(line, line.Detail))
		}
	case audit.Reload:
		r.addChange(line, "reload", policy(line))
	case audit.Start:
		if len(line.Digest) > 0 {
			r.addChange(line, "start", policy(line))
		}
	case audit.Replay:
		r.addChange(line, "replay", Cell{Text: joined(line.Detail, line.Reason)})
	}
}

func (r *Report) countViolation(line *audit.Line) {
	t := &r.Tables
	r.Violations += line.Count
	r.Timeline.add(r.now, line.Action, line.Count)
	t.Topics.add(line, line.Count)
	t.Codes.add(line, line.Count)
	t.Actions.add(line, line.Count)
	if len(line.Path) > 0 || len(line.Rule) > 0 || line.Coarse >= audit.WithoutPath {
		t.Fields.add(line, line.Count)
	}
	// On a fetch the client is a reader, and must not be shown as the sender.
	if string(line.Direction) == "fetch" {
		t.Stored.add(line, line.Count)
		return
	}
	t.Senders.add(line, line.Count)
	t.Principals.add(line, line.Count)
	t.ClientIDs.add(line, line.Count)
}

func policy(line *audit.Line) Cell {
	if line.Failed() {
		return reason.cell(line, line.Reason)
	}
	return Cell{Text: "policy " + line.Digest.String(), Folded: len(line.Digest) == 0 && line.Coarse > 0}
}

func joined(first, second audit.Text) string {
	if len(first) > 0 && len(second) > 0 {
		return first.String() + ", " + second.String()
	}
	return first.String() + second.String()
}

func (r *Report) addChange(line *audit.Line, what string, detail Cell) {
	resource := Cell{Text: joined(line.Topic, line.Resource), Folded: line.Coarse >= audit.WithoutTopic}
	count, result := line.Count, audit.Result(line.Result)
	if line.Kind.Is(audit.Start) {
		count, result = 1, audit.Success
	}
	r.Changes = append(r.Changes, Change{r.now, Cell{Text: what}, principal.cell(line, line.Principal), resource, detail, count, result})
	if r.AllChanges++; len(r.Changes) >= 2*maxChanges {
		r.trimChanges()
	}
}

func (r *Report) trimChanges() {
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return a.Time.Compare(b.Time) })
	r.Changes = slices.Delete(r.Changes, 0, max(0, len(r.Changes)-maxChanges))
}
