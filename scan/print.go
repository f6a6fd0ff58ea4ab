package scan

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

const maxRows = 20

// Print writes the report for people.
func (r *Report) Print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for i, t := range r.Topics {
		if i > 0 {
			fmt.Fprintln(table)
		}
		t.print(table)
	}
	return table.Flush()
}

func (t *Topic) print(out io.Writer) {
	fmt.Fprintf(out, "%s: %s\n", t.Topic, t.headline())
	if len(t.Codes) > 1 {
		var shares []string
		for _, code := range slices.Sorted(maps.Keys(t.Codes)) {
			shares = append(shares, fmt.Sprint(code, " ", percent(t.share(t.Codes[code]))))
		}
		fmt.Fprintf(out, "  by code: %s\n", strings.Join(shares, ", "))
	}
	for i, v := range t.Violations[:min(len(t.Violations), maxRows)] {
		if i == 0 {
			fmt.Fprintln(out, "  RECORDS\tSHARE\tCODE\tFIELD\tSCHEMA\tPARTITION@OFFSET\tTHE FIRST ONE")
		}
		v.print(out)
	}
	if more := len(t.Violations) - maxRows; more > 0 {
		fmt.Fprintf(out, "  and %s; see --json\n", english.Plural(more, "rarer kind", ""))
	}
	for _, aside := range []struct {
		count int64
		what  string
	}{
		{t.Audited, "only audited, for a rule on trial"},
		{t.Placeholders, "placeholders, left out"},
		{t.BehindOpenTransactions, "offsets behind open transactions, not read"},
		{t.Undecided, "records with no verdict"},
	} {
		if aside.count > 0 {
			fmt.Fprintf(out, "  %s: %s\n", aside.what, humanize.Comma(aside.count))
		}
	}
	for _, problem := range t.Problems {
		fmt.Fprintf(out, "  incomplete: %s\n", asText(problem))
	}
}

func (t *Topic) headline() string {
	switch {
	case !t.Checked:
		return "not read, since nothing is asked of its records; see weir check --explain " + t.Topic
	case t.Judged == 0 && t.Complete:
		return "no records"
	case t.Judged == 0:
		return "no verdict"
	}
	judged := english.PluralWord(int(t.Judged), "record", "")
	if !t.Complete {
		judged = "judged " + judged
	}
	return fmt.Sprintf("%s of %s %s (%s) would be refused", humanize.Comma(t.Refused), humanize.Comma(t.Judged), judged, percent(t.Share))
}

func (v *Violation) print(out io.Writer) {
	code := strings.TrimSpace(string(v.Code) + " " + v.Rule)
	if v.Audited {
		code += " (audit)"
	}
	var examples []string
	for _, at := range v.Examples {
		examples = append(examples, fmt.Sprintf("%d@%d", at.Partition, at.Offset))
	}
	fmt.Fprintf(out, "  %s\t%s\t%s\t%s\t%s\t%s\t%s\n", humanize.Comma(v.Count), percent(v.Share), asText(code),
		asText(strings.TrimSpace(string(v.Part)+" "+v.Path)), asText(cmp.Or(string(v.SchemaID), v.File, "-")), strings.Join(examples, " "), asText(v.problem))
}

// percent never rounds a few to none, or most to all.
func percent(share float64) string {
	switch {
	case 0 < share && share < 0.001:
		return "<0.1%"
	case 0.999 < share && share < 1:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// asText keeps a schema's names from moving a terminal's cursor.
func asText(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
