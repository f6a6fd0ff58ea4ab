package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"weir/audit"
	"weir/audit/report"
	"weir/config"
)

type auditReportCall struct {
	auditReading
	filter report.Filter
	period period
	page   string
	topics []string
	top    int
}

func auditReportCommand() *cobra.Command {
	var call auditReportCall
	command := &cobra.Command{
		Use:     "report PATH...",
		Short:   "Summarise a log for a security review",
		Long:    "Summarise a log for a security review. The whole log is verified, whatever narrows the report.\n\n" + auditPaths,
		Example: "  weir audit report --public-key audit.pub --since 30d --html report.html audit.jsonl",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(_ *cobra.Command, paths []string) error { return call.run(paths) },
	}
	call.addFlags(command)
	addPeriodFlags(command, &call.period)
	flags := command.Flags()
	flags.StringVar(&call.page, "html", "", "also write a self-contained page to this `file`")
	flags.StringSliceVar(&call.topics, "topic", nil, "only topics that match this `glob`; repeat it for several")
	flags.StringArrayVar(&call.filter.Principals, "principal", nil, "only the principal of this `name`; repeat it for several")
	flags.IntVar(&call.top, "top", 10, "how many `rows` each ranking has")
	return command
}

func (c *auditReportCall) run(paths []string) error {
	if err := c.check(); err != nil {
		return err
	}
	var summary *report.Report
	err := c.read(paths, func(sources []audit.Source, checks audit.Checks) (err error) {
		summary, err = report.Build(sources, checks, c.filter, c.top)
		return err
	})
	if err != nil {
		return err
	}
	if c.page != "" {
		var page bytes.Buffer
		if err := summary.WriteHTML(&page); err != nil {
			return err
		}
		if err := os.WriteFile(c.page, page.Bytes(), 0o640); err != nil {
			return fmt.Errorf("--html: %w", err)
		}
	}
	if c.asJSON {
		return cmp.Or(json.NewEncoder(os.Stdout).Encode(summary), findingsOf(summary.Proof))
	}
	return cmp.Or(summary.WriteText(os.Stdout), findingsOf(summary.Proof))
}

func (c *auditReportCall) check() error {
	if err := c.period.check(); err != nil {
		return err
	}
	c.filter.Since, c.filter.Until = c.period.since.at.UTC(), c.period.until.at.UTC()
	c.filter.Topics = make([]config.Glob, len(c.topics))
	for i, glob := range c.topics {
		if err := c.filter.Topics[i].UnmarshalText([]byte(glob)); err != nil {
			return usagef("--topic: %w", err)
		}
	}
	if c.top < 1 {
		return usagef("--top must be 1 or more")
	}
	if audit.HoldsLog(c.page) {
		return usagef("--html: %s holds an audit log, which the page would replace; name another file", c.page)
	}
	return nil
}
