// Command weir is a Kafka proxy that holds every record to its topic's contract.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"weir/config"
)

const (
	exitFinding = 1
	exitUsage   = 2
)

// errFindings ends a command that has already printed what it found.
var errFindings = errors.New("findings")

// usageError is a wrong call.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() { os.Exit(profiled(run)) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "weir",
		Short:         "A Kafka proxy that holds every record to its topic's contract",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(demoCommand(), serveCommand(), checkCommand(), validateCommand(), scanCommand(), envelopeCommand(), versionCommand())
	root.AddCommand(injectCommand(), webhookCommand())
	root.AddCommand(userCommand(), dlqCommand())
	root.AddCommand(auditCommand())
	return root
}

// group is a command that only has others under it.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	var verbs []string
	for _, command := range commands {
		verbs = append(verbs, command.Name())
	}
	parent := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("say what to do: weir %s %s", name, english.WordSeries(verbs, "or"))
		},
	}
	parent.AddCommand(commands...)
	return parent
}

func run() int {
	// The default of limits.memory follows this. It fails where there are no cgroups, and so no limit.
	_, _ = memlimit.Set()
	root := rootCommand()
	// Left alone, cobra answers an unknown command within a group with its help, and status 0.
	for _, group := range root.Commands() {
		if !group.Runnable() {
			group.Args, group.RunE = cobra.NoArgs, func(group *cobra.Command, _ []string) error { return group.Help() }
		}
	}
	// Whatever fails before a command starts is a wrong call.
	started := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := command.ValidateRequiredFlags()
		started = err == nil
		return err
	}
	command, err := root.ExecuteC()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return exitFinding
	case !started:
		fmt.Fprintf(os.Stderr, "weir: %s; see '%s --help'\n", strings.Join(strings.Fields(err.Error()), " "), command.CommandPath())
		return exitUsage
	}
	fmt.Fprintln(os.Stderr, "weir:", err)
	if errors.As(err, new(usageError)) || errors.As(err, new(*config.Error)) {
		return exitUsage
	}
	return exitFinding
}

func newLogger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
}

// untilSignal ends on the first SIGINT or SIGTERM. A second one ends the process.
func untilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}
