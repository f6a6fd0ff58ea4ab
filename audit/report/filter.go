package report

import (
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
