package main

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"weir/config"
	"weir/internal/demo"
)

func demoCommand() *cobra.Command {
	var exit bool
	command := &cobra.Command{
		Use:   "demo",
		Short: "Show good and bad records meeting weir, on an embedded cluster",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			stage, err := demo.NewStage()
			if err != nil {
				return err
			}
			defer stage.Close()
			settings, err := config.Parse("demo", stage.Config(), config.Overrides{})
			if err != nil {
				return err
			}
			ctx := untilSignal()
			return serve(ctx, settings, &stage.Events, newLogger(slog.LevelWarn), func(r *running) error {
				server := r.server
				if err := stage.Play(ctx, os.Stdout, server.Addresses()[0]); err != nil || exit {
					return err
				}
				if err := stage.Invite(os.Stdout, server.Addresses()[0]); err != nil {
					return err
				}
				<-ctx.Done()
				return nil
			})
		},
	}
	command.Flags().BoolVar(&exit, "exit", false, "end after the show, in place of staying up")
	return command
}
