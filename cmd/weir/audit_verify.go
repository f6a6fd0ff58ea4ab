package main

import (
	"cmp"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"weir/audit"
	"weir/audit/report"
)

func auditVerifyCommand() *cobra.Command {
	var reading auditReading
	command := &cobra.Command{
		Use:     "verify PATH...",
		Short:   "Prove a log whole, or name the lines that are not",
		Long:    "Prove a log whole, or name the lines that are not.\n\n" + auditPaths,
		Example: "  weir audit verify --public-key audit.pub audit.jsonl",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			var proof *audit.Proof
			err := reading.read(paths, func(sources []audit.Source, checks audit.Checks) (err error) {
				proof, err = audit.Verify(sources, checks)
				return err
			})
			if err != nil {
				return err
			}
			if reading.asJSON {
				return cmp.Or(json.NewEncoder(os.Stdout).Encode(proof), findingsOf(proof))
			}
			return cmp.Or(report.WriteProof(os.Stdout, proof), findingsOf(proof))
		},
	}
	reading.addFlags(command)
	return command
}
