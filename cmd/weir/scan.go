package main

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"weir/cluster"
	"weir/config"
	"weir/internal/progress"
	"weir/scan"
)

type scanning struct {
	from    source
	during  period
	last    int64
	timeout time.Duration
	asJSON  bool
}

func scanCommand() *cobra.Command {
	var s scanning
	command := &cobra.Command{
		Use:   "scan TOPIC...",
		Short: "Report what the policy would refuse of the records that topics already hold",
		Long: "Read the committed records that topics already hold, and report what the policy would refuse.\n" +
			"A topic may be a glob. A scan joins no group, and commits and writes nothing.",
		Example: "  weir scan --config weir.yaml orders\n  weir scan --config weir.yaml --since 7d 'order.*'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			if command.Flags().Changed("last") && (s.last < 1 || !s.during.since.at.IsZero() || !s.during.until.at.IsZero()) {
				return usagef("--last takes a number from 1, and cannot go with --since or --until")
			}
			if s.timeout <= 0 {
				return usagef("--timeout takes a length of time, like 20s")
			}
			if err := s.during.check(); err != nil {
				return err
			}
			topics := make([]config.Glob, len(names))
			for i, name := range names {
				if err := topics[i].UnmarshalText([]byte(name)); err != nil {
					return usageError{err}
				}
			}
			return s.run(topics)
		},
	}
	s.from.addFlags(command)
	addPeriodFlags(command, &s.during)
	command.Flags().Int64Var(&s.last, "last", 0, "read only the last `N` records of each partition")
	command.Flags().DurationVar(&s.timeout, "timeout", 20*time.Second, "how long to wait for each answer of a broker, the registry or a key service")
	command.Flags().BoolVar(&s.asJSON, "json", false, "print JSON")
	return command
}

func (s *scanning) run(topics []config.Glob) error {
	settings, err := s.from.load()
	if err != nil {
		return err
	}
	if len(settings.Registry.URL) == 0 && len(settings.Topics) == 0 {
		return usagef("there is nothing to judge by; give --config FILE or --registry URL")
	}
	contracts, err := openEnforcedPolicy(settings)
	if err != nil {
		return err
	}
	defer contracts.close()
	brokers, err := cluster.New(settings.Upstream)
	if err != nil {
		return err
	}
	client, err := brokers.NewClient()
	if err != nil {
		return err
	}
	defer client.Close()

	ctx := untilSignal()
	plan, err := scan.NewPlan(ctx, scan.Options{
		Client: client, Policy: contracts.Policy, Limits: settings.Limits,
		Topics: topics, Since: s.during.since.at, Until: s.during.until.at, Last: s.last, Patience: s.timeout,
	})
	if errors.Is(err, scan.ErrNoTopic) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	bar := progress.Items("scanning", plan.Offsets())
	report := plan.Run(ctx, func(offsets int64) { _ = bar.Add64(offsets) }) // a bar that cannot be drawn is no reason to stop
	_ = bar.Finish()

	if s.asJSON {
		err = json.NewEncoder(os.Stdout).Encode(report)
	} else {
		err = report.Print(os.Stdout)
	}
	if err == nil && !report.Clean() {
		return errFindings
	}
	return err
}
