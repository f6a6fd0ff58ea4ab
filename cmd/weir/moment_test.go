package main

import (
	"testing"
	"time"

	"github.com/spf13/cobra"
)

func TestAPeriodIsReadAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string][2]string{
		"2027-01-04":                  {"2027-01-04T00:00:00Z", "2027-01-05T00:00:00Z"},
		"2027-01-04 09:30":            {"2027-01-04T09:30:00Z", "2027-01-04T09:30:00Z"},
		"2027-01-04T09:30:00.5+01:00": {"2027-01-04T08:30:00.5Z", "2027-01-04T08:30:00.5Z"},
	} {
		var during period
		command := new(cobra.Command)
		addPeriodFlags(command, &during)
		err := command.ParseFlags([]string{"--since", text, "--until", text})
		if got := [2]string{during.since.at.UTC().Format(time.RFC3339Nano), during.until.at.UTC().Format(time.RFC3339Nano)}; err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}
