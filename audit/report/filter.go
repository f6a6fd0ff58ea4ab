package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"weir/audit"
	"weir/config"
)

// Filter narrows a report. Its zero value admits everything.
type Filter struct {
	// Since is included, and Until is not.
	Since      time.Time     `json:"since,omitzero"`
	Until      time.Time     `json:"until,omitzero"`
	Topics     []config.Glob `json:"topics,omitempty"`
	Principals []string      `json:"principals,omitempty"`
}

func (f *Filter) admitsTime(t time.Time) bool {
	return !t.Before(f.Since) && (f.Until.IsZero() || t.Before(f.Until))
}

type match int

const (
	matches match = iota
	mayMatch
	differs
)

func (f *Filter) match(line *audit.Line) match {
	return max(matchOf(topic, line, f.Topics, config.Glob.Matches), matchOf(principal, line, f.Principals, principalMatches))
}

func matchOf[W ~string](c column, line *audit.Line, wanted []W, fits func(wanted W, value string) bool) match {
	if len(wanted) == 0 {
		return matches
	}
	switch cell := c.cell(line, c.of(line)); {
	case cell.Folded:
		return mayMatch
	case cell.Text != "" && slices.ContainsFunc(wanted, func(one W) bool { return fits(one, cell.Text) }):
		return matches
	}
	return differs
}

func principalMatches(wanted, value string) bool { return value == wanted || "User:"+value == wanted }

func (f Filter) String() string {
	var parts []string
	if !f.Since.IsZero() {
		parts = append(parts, "since "+clock(f.Since))
	}
	if !f.Until.IsZero() {
		parts = append(parts, "before "+clock(f.Until))
	}
	for _, glob := range f.Topics {
		parts = append(parts, "topic "+string(glob))
	}
	for _, name := range f.Principals {
		parts = append(parts, "principal "+name)
	}
	return printable(strings.Join(parts, "; "))
}

// ParseTime reads a time, which is UTC unless it names a zone, or a length of time before now.
// A bare date has a length, for an end that includes the day.
func ParseTime(text string, now time.Time) (start time.Time, length time.Duration, err error) {
	var ago config.Duration
	if ago.UnmarshalText([]byte(text)) == nil {
		return now.Add(-time.Duration(ago)).UTC(), 0, nil
	}
	plain := strings.Replace(strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text)), " UTC"), " ", "T", 1)
	if start, err = time.Parse(time.DateOnly, plain); err == nil {
		return start, 24 * time.Hour, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if start, err = time.Parse(layout, plain); err == nil {
			return start.UTC(), 0, nil
		}
	}
	return start, 0, fmt.Errorf("%q is not a time; write one like 2027-01-31, 2027-01-31T09:30:00Z or, for so long ago, 24h or 7d", text)
}
