package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"weir/deploy/inject"
)

func injectCommand() *cobra.Command {
	var options inject.Options
	command := &cobra.Command{
		Use:   "inject [FILE]",
		Short: "Add weir as a sidecar to the pods in a Kubernetes manifest",
		Long: "Reads YAML or JSON from the file or from standard input, and prints it with weir in every pod.\n" +
			"All else stays as it was. A pod's weir/ annotations outrank the flags.",
		Example: "  weir inject --image registry.example/weir:0.1.0 --config-map orders-weir --bootstrap-env KAFKA_BROKERS app.yaml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := options.Check(); err != nil {
				return usageError{err}
			}
			input, name := os.Stdin, "standard input"
			if len(args) == 1 && args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return usagef("%v; give the path of a manifest", err)
				}
				defer file.Close()
				input, name = file, args[0]
			}
			result, err := inject.Manifest(input, options)
			if err != nil {
				return usagef("%s: %v", name, err)
			}
			for _, note := range result.Notes {
				fmt.Fprintln(os.Stderr, note)
			}
			_, err = io.WriteString(os.Stdout, result.Text)
			return err
		},
	}
	addSidecarFlags(command, &options)
	return command
}

func addSidecarFlags(command *cobra.Command, options *inject.Options) {
	flags := command.Flags()
	flags.StringVar(&options.Image, "image", "", "weir's `image` in your registry (required)")
	flags.StringVar(&options.ConfigMap, "config-map", "", "the `name` of the ConfigMap that holds weir.yaml")
	flags.StringSliceVar(&options.Secrets, "secrets", nil, "`names` of Secrets, each to mount at /etc/weir-secrets/NAME")
	flags.StringSliceVar(&options.EnvSecrets, "env-secrets", nil, "`names` of Secrets whose keys become weir's variables")
	flags.StringSliceVar(&options.BootstrapEnv, "bootstrap-env", nil, "the application's `variables` to point at weir")
	cobra.CheckErr(command.MarkFlagRequired("image"))
}
