package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"weir/audit"
)

const (
	maxCellWidth  = 72
	changesInText = 20
)

// text lays out rows whose cells are set apart by tabs.
type text struct {
	bytes.Buffer
	columns *tabwriter.Writer
}

func newText() *text {
	t := new(text)
	t.columns = tabwriter.NewWriter(&t.Buffer, 0, 0, 2, ' ', 0)
	return t
}

func (t *text) row(cells ...string) {
	for i := range cells {
		cells[i] = printable(cells[i])
	}
	fmt.Fprintln(t.columns, strings.Join(cells, "\t"))
}

func (t *text) linef(format string, args ...any) { t.row(fmt.Sprintf(format, args...)) }

func (t *text) flush(out io.Writer) error {
	_ = t.columns.Flush() // a buffer does not fail
	_, err := t.WriteTo(out)
	return err
}

// WriteProof prints what Verify found.
func WriteProof(out io.Writer, p *audit.Proof) error {
	t := newText()
	t.verdict(p)
	for _, chain := range p.Chains {
		t.row()
		t.linef("chain %s: seq %d to %d", chain.Name, chain.FirstSeq, chain.LastSeq)
		t.linef("head %s", chain.Head)
		for _, span := range chain.Spans {
			t.row("", strings.TrimSpace(span.Instance+" "+span.Command), clock(span.From)+" to "+clock(span.To), plural(span.Lines, "line"), span.Ending())
		}
	}
	return t.flush(out)
}

func (t *text) verdict(p *audit.Proof) {
	v := verdictOf(p)
	t.linef("%s. %s", v.Headline, v.Meaning)
	for _, finding := range p.Findings {
		t.row(finding.String())
	}
	if p.MoreFindings > 0 {
		t.linef("and %d more", p.MoreFindings)
	}
	for _, note := range p.Notes {
		t.linef("note: %s", note)
	}
	if p.MoreNotes > 0 {
		t.linef("and %s", plural(int64(p.MoreNotes), "more note"))
	}
	if p.Skipped > 0 {
		t.linef("note: passed over %s with no audit event", plural(p.Skipped, "line"))
	}
}

// WriteText prints the summary.
func (r *Report) WriteText(out io.Writer) error {
	t := newText()
	t.verdict(r.Proof)
	t.row()
	t.linef("Period: %s", r.Period())
	if filter := r.Filter.String(); filter != "" {
		t.linef("Only: %s", filter)
	}
	for _, figure := range r.Figures() {
		t.row("", figure.Name, humanize.Comma(figure.Count))
	}
	for _, caveat := range r.Caveats() {
		t.row(caveat)
	}
	for _, table := range r.Tables.all() {
		t.table(table)
	}
	if shown := r.Changes[:min(len(r.Changes), changesInText)]; len(shown) > 0 {
		t.row()
		t.linef("Administrative changes, the latest %d of %s", len(shown), humanize.Comma(r.AllChanges))
		for _, change := range shown {
			t.row("", clock(change.Time), change.Title(), short(change.Principal), short(change.Resource), short(change.Detail))
		}
	}
	return t.flush(out)
}

func (t *text) table(table *Table) {
	if len(table.Rows) == 0 {
		return
	}
	width := max(len(table.Unit), len(humanize.Comma(table.Total)))
	row := func(count string, cells ...string) {
		t.row(append([]string{"", fmt.Sprintf("%*s", width, count)}, cells...)...)
	}
	t.row()
	t.row(table.Title)
	row(table.Unit, table.Headings()...)
	for _, r := range table.Rows {
		var cells []string
		for _, value := range r.Values {
			cells = append(cells, short(value))
		}
		row(humanize.Comma(r.Count), cells...)
	}
	if table.Others != 0 {
		row(humanize.Comma(table.Others), "("+table.OthersLabel()+")")
	}
}

func short(c Cell) string {
	if runes := []rune(c.String()); len(runes) > maxCellWidth {
		return string(runes[:maxCellWidth-1]) + "…"
	}
	return c.String()
}
