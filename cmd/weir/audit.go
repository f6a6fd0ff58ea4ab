package main

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"weir/audit"
	"weir/internal/progress"
)

const auditPaths = "A PATH is the current file, which brings its rotated files with it; a folder; what a log\n" +
	"collector gathered from standard output; or - for standard input."

func auditCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "audit",
		Short: "Verify and summarise audit logs",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usagef("name what to do: verify, report or keygen") },
	}
	command.AddCommand(auditVerifyCommand(), auditReportCommand(), auditKeygenCommand())
	return command
}

// auditReading is the flags that verify and report share.
type auditReading struct {
	keyFiles, heads []string
	partial, asJSON bool
}

func (a *auditReading) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&a.keyFiles, "public-key", nil, "demand that every line is signed by the key in this PEM `file`; repeat it for several")
	flags.StringSliceVar(&a.heads, "expect", nil, "demand a line with this `hash`, a head that was noted earlier; repeat it for several")
	flags.BoolVar(&a.partial, "partial", false, "accept a chain whose first or last files are not given")
	flags.BoolVar(&a.asJSON, "json", false, "print JSON")
}

var sha256InHex = regexp.MustCompile(`^[0-9a-f]{64}$`)

// read runs a reader of the log under a progress bar.
func (a *auditReading) read(paths []string, reader func([]audit.Source, audit.Checks) error) error {
	checks := audit.Checks{Partial: a.partial}
	for _, file := range a.keyFiles {
		key, err := audit.ReadPublicKey(file)
		if err != nil {
			return usagef("--public-key: %w", err)
		}
		checks.Keys = append(checks.Keys, key)
	}
	for _, head := range a.heads {
		if head = strings.ToLower(strings.TrimSpace(head)); !sha256InHex.MatchString(head) {
			return usagef("--expect: %q is not a hash; give all 64 digits of a head that verify printed", head)
		}
		checks.Heads = append(checks.Heads, head)
	}
	sources, err := audit.Find(paths)
	if err != nil {
		return usagef("%w; give the log's file or folder", err)
	}
	var size int64
	for _, source := range sources {
		size += source.Size
	}
	bar := progress.Bytes("reading", size)
	defer bar.Finish() //nolint:errcheck // nothing depends on the bar
	checks.Progress = func(bytes int) { _ = bar.Add(bytes) }
	return reader(sources, checks)
}

func findingsOf(proof *audit.Proof) error {
	if !proof.Whole {
		return errFindings
	}
	return nil
}
