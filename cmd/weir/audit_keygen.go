package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"weir/audit"
)

func auditKeygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "keygen FILE",
		Short:   "Write a signing key for audit.key_file, and print its public key",
		Example: "  weir audit keygen audit.pem > audit.pub",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			private, public, err := audit.NewKey()
			if err != nil {
				return err
			}
			file, err := os.OpenFile(args[0], os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			if err != nil {
				return usagef("%w; name a new file in a folder that you can write", err)
			}
			_, err = file.Write(private)
			if err := cmp.Or(err, file.Close()); err != nil {
				return err
			}
			_, err = os.Stdout.Write(public)
			return err
		},
	}
}
