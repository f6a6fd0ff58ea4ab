package report

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"weir/audit"
)

// Figure is a headline number. An Alarming one deserves a look unless it is 0.
type Figure struct {
	Name     string
	Count    int64
	Alarming bool
}

// Figures are the numbers that the summary and the page open with.
func (r *Report) Figures() []Figure {
	return []Figure{
		{"Violations", r.Violations, true},
		{"Records checked", r.Records.Checked, false},
		{"Records unchecked", r.Records.Unchecked, false},
		{"Records fetched", r.Records.Fetched, false},
		{"Failed logins", r.FailedLogins, true},
		{"Changes", r.AllChanges, false},
	}
}

// Period is the time that the admitted lines span.
func (r *Report) Period() string {
	if r.To.IsZero() {
		return "no events"
	}
	return clock(r.From) + " to " + clock(r.To)
}

// Caveats are what a reader must know to weigh the figures.
func (r *Report) Caveats() (caveats []string) {
	running := int64(0)
	for _, chain := range r.Proof.Chains {
		for _, span := range chain.Spans {
			if !span.Stopped {
				running++
			}
		}
	}
	for _, c := range []struct {
		count int64
		text  string
	}{
		{running, "Processes with no stop event, whose last counts may be missing: %s."},
		{r.Unattributed, "Violations that are left out, since folding removed what the filter asks about: %s."},
		{r.RefusedInOutages, "Entries that the log could not take, so that weir refused their requests: %s."},
		{r.DeadLetterFailures, "Dead letters that could not be written: %s."},
	} {
		if c.count != 0 {
			caveats = append(caveats, fmt.Sprintf(c.text, humanize.Comma(c.count)))
		}
	}
	return caveats
}

// Title says what a change was, and how it went.
func (c Change) Title() string {
	title := c.What.String()
	if c.Count != 1 {
		title += " ×" + humanize.Comma(c.Count)
	}
	switch c.Result {
	case audit.Success:
		return title
	case audit.Failure:
		return title + " (failed)"
	}
	return title + " (outcome unknown)"
}

// OthersLabel names the row that holds the rest.
func (t *Table) OthersLabel() string {
	if t.AtLeast {
		return "all others, too many to tell apart: the counts above are lower bounds"
	}
	return "all others"
}
