package report

import (
	"cmp"
	"encoding/json"
	"strings"

	"weir/audit"
)

const (
	// A line holds neither of these unescaped.
	separator  = "\x00"
	foldedMark = "\x01"
)

// Cell is a value from the log. In JSON it is null if it was folded away.
type Cell struct {
	Text   string
	Folded bool
}

// MarshalJSON implements json.Marshaler.
func (c Cell) MarshalJSON() ([]byte, error) {
	if c.Folded {
		return []byte("null"), nil
	}
	return json.Marshal(c.Text)
}

func (c Cell) String() string {
	if c.Folded {
		return "(folded)"
	}
	return cmp.Or(printable(c.Text), "-")
}

// column is a field of a line, and the coarseness at which lines lack it.
type column struct {
	name, title string
	lostAt      int64
	of          func(*audit.Line) audit.Text
}

func (c column) isFolded(line *audit.Line, value audit.Text) bool {
	return len(value) == 0 && line.Coarse >= c.lostAt
}

func (c column) cell(line *audit.Line, value audit.Text) Cell {
	return Cell{value.String(), c.isFolded(line, value)}
}

// Row is one combination of a table's columns.
type Row struct {
	Values []Cell `json:"values"`
	Count  int64  `json:"count"`
}

// Table ranks combinations of fields.
type Table struct {
	Title   string   `json:"-"`
	Unit    string   `json:"-"`
	Columns []string `json:"columns"`
	Rows    []Row    `json:"rows"`
	// Total is exact, and so is Others, which is what the rows leave of it.
	Total  int64 `json:"total"`
	Others int64 `json:"others"`
	// AtLeast means that there were too many combinations to hold, so a row may be short of its true count.
	AtLeast bool `json:"at_least,omitempty"`

	columns []column
	counter counter
	key     []byte
}

func newTable(title, unit string, columns ...column) *Table {
	t := &Table{Title: title, Unit: unit, Rows: []Row{}, columns: columns}
	for _, c := range columns {
		t.Columns = append(t.Columns, c.name)
	}
	return t
}

// Headings are the columns' titles.
func (t *Table) Headings() (titles []string) {
	for _, c := range t.columns {
		titles = append(titles, c.title)
	}
	return titles
}

func (t *Table) add(line *audit.Line, count int64) {
	if count == 0 {
		return
	}
	t.Total += count
	key := t.key[:0]
	for i := range t.columns {
		value := t.columns[i].of(line)
		if t.columns[i].isFolded(line, value) {
			key = append(key, foldedMark...)
		}
		key = append(append(key, value...), separator...)
	}
	t.key = key
	t.counter.add(key, count)
}

func (t *Table) rank(top int) {
	t.Others, t.AtLeast = t.Total, t.counter.forgot
	for _, c := range t.counter.top(top) {
		row := Row{Count: c.count}
		for _, value := range strings.Split(string(t.counter.keyOf(c)), separator)[:len(t.columns)] {
			row.Values = append(row.Values, Cell{audit.Text(value).String(), value == foldedMark})
		}
		t.Rows, t.Others = append(t.Rows, row), t.Others-c.count
	}
}
