package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"weir/config"
)

// moment is a flag that takes a time, or a length of time before now. Its zero value is no limit.
type moment struct {
	at time.Time
	// endsDay makes a bare date the end of that day, not its start.
	endsDay bool
}

func (m *moment) Type() string   { return "time" }
func (m *moment) String() string { return "" }

func (m *moment) Set(text string) (err error) {
	var ago config.Duration
	if ago.UnmarshalText([]byte(text)) == nil {
		m.at = time.Now().Add(-time.Duration(ago))
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly} {
		if m.at, err = time.Parse(layout, text); err == nil {
			if layout == time.DateOnly && m.endsDay {
				m.at = m.at.AddDate(0, 0, 1)
			}
			return nil
		}
	}
	return errors.New("write a time like 2027-01-04T09:30:00Z, a date like 2027-01-04 (UTC), or how long ago, like 24h or 7d")
}

// period includes its start, and not its end.
type period struct{ since, until moment }

func addPeriodFlags(command *cobra.Command, p *period) {
	p.until.endsDay = true
	command.Flags().Var(&p.since, "since", "leave out what is older: a `time` like 2027-01-04T09:30:00Z, a date, or how long ago, like 24h or 7d")
	command.Flags().Var(&p.until, "until", "leave out what is from this `time` or later; a date includes that day")
}

func (p *period) check() error {
	if !p.until.at.IsZero() && !p.since.at.Before(p.until.at) {
		return usagef("--since is not before --until, so nothing lies between them")
	}
	return nil
}
