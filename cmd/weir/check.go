package main

import (
	"encoding/json"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"weir/audit"
	"weir/config"
	"weir/policy"
	"weir/protocol"
	"weir/proxy"
)

const liveTimeout = 15 * time.Second

type checkResult struct {
	Findings []string      `json:"findings"`
	Explain  []policy.Term `json:"explain,omitempty"`
}

func checkCommand() *cobra.Command {
	var from source
	var live, asJSON bool
	var topic string
	command := &cobra.Command{
		Use:   "check",
		Short: "Check the configuration, and explain what applies to a topic",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("explain") {
				if err := checkTopicName(topic); err != nil {
					return err
				}
			}
			settings, err := from.load()
			if err != nil {
				return err
			}
			result, err := check(settings, topic, live)
			if err != nil {
				return err
			}
			return result.print(asJSON, len(settings.Topics))
		},
	}
	from.addFlags(command)
	command.Flags().BoolVar(&live, "live", false, "also try every connection and credential, and list topics and subjects that differ from their contracts")
	command.Flags().StringVar(&topic, "explain", "", "show what applies to a `topic`")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func checkTopicName(topic string) error {
	if !protocol.LegalTopic(topic) {
		return usagef("%q is not a topic's name, which is 1 to 249 letters, digits, dots, hyphens and underscores", topic)
	}
	return nil
}

func check(settings *config.Config, topic string, live bool) (checkResult, error) {
	result := checkResult{Findings: []string{}}
	contracts, err := openToolPolicy(settings)
	if err != nil {
		return result, err
	}
	defer contracts.close()
	if _, err := audit.SigningKey(&settings.Audit); err != nil {
		return result, err
	}
	credentials, err := proxy.LoadCredentials(settings)
	if err != nil {
		return result, err
	}
	findings := append(settings.Unreachable(), credentials.Findings()...)
	if live {
		more, err := checkLive(untilSignal(), settings, contracts)
		if err != nil {
			return result, err
		}
		findings = append(findings, more...)
	}
	for _, finding := range findings {
		if finding != nil {
			result.Findings = append(result.Findings, finding.Error())
		}
	}
	if topic != "" {
		result.Explain = contracts.Contract(topic).Explain()
	}
	return result, nil
}

func (r checkResult) print(asJSON bool, contracts int) error {
	var err error
	if asJSON {
		err = json.NewEncoder(os.Stdout).Encode(r)
	} else {
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		for _, finding := range r.Findings {
			fmt.Fprintln(table, finding)
		}
		for _, term := range r.Explain {
			fmt.Fprintf(table, "%s\t%s\n", term.Name, term.Meaning)
		}
		if len(r.Findings)+len(r.Explain) == 0 {
			fmt.Fprintf(table, "ok: %s\n", english.Plural(contracts, "contract", ""))
		}
		err = table.Flush()
	}
	if err == nil && len(r.Findings) > 0 {
		return errFindings
	}
	return err
}
