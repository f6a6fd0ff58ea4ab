package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"weir/config"
	"weir/proxy/sasl"
)

const maxPasswordBytes = 1024

func userCommand() *cobra.Command {
	var file config.Path
	command := group("user", "Edit the file of users whose passwords weir checks", userAddCommand(&file), userRemoveCommand(&file), userListCommand(&file))
	for _, verb := range command.Commands() {
		verb.Flags().StringVar((*string)(&file), "file", "", "the users `file`")
		_ = verb.MarkFlagRequired("file") // fails only for a flag that does not exist
	}
	return command
}

func userAddCommand(file *config.Path) *cobra.Command {
	var account string
	var replace bool
	command := &cobra.Command{
		Use:     "add NAME",
		Short:   "Add a user; the password comes from a prompt or from standard input",
		Example: "  weir user add --file users.yaml --account orders checkout",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, names []string) error {
			for _, name := range []string{names[0], account} {
				if err := config.CheckUserName(name); err != nil {
					return usagef("%q: %w", name, err)
				}
			}
			password, err := readPassword()
			if err != nil {
				return err
			}
			return sasl.AddUser(*file, names[0], account, password, replace)
		},
	}
	command.Flags().StringVar(&account, "account", "", "the user's `account` in upstream.accounts")
	command.Flags().BoolVar(&replace, "replace", false, "change the user if there is one of that name")
	_ = command.MarkFlagRequired("account") // fails only for a flag that does not exist
	return command
}

func userRemoveCommand(file *config.Path) *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a user; a running weir ends that user's connections",
		Args:  cobra.ExactArgs(1),
		RunE:  func(_ *cobra.Command, names []string) error { return sasl.RemoveUser(*file, names[0]) },
	}
}

func userListCommand(file *config.Path) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the users and their accounts",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			users, err := sasl.ReadUsers(*file)
			if err != nil {
				return err
			}
			return printUsers(users.Users, asJSON)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func printUsers(users []config.User, asJSON bool) error {
	if asJSON {
		rows := []map[string]string{}
		for _, user := range users {
			rows = append(rows, map[string]string{"name": user.Name, "account": user.Account})
		}
		return json.NewEncoder(os.Stdout).Encode(rows)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tACCOUNT")
	for _, user := range users {
		fmt.Fprintf(table, "%s\t%s\n", user.Name, user.Account)
	}
	return table.Flush()
}

func readPassword() (password string, err error) {
	if terminal := int(os.Stdin.Fd()); term.IsTerminal(terminal) {
		password, err = promptTwice(terminal)
	} else {
		var text []byte
		text, err = io.ReadAll(io.LimitReader(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)), 2*maxPasswordBytes))
		password = strings.TrimRight(string(text), "\r\n")
	}
	if err == nil && (password == "" || len(password) > maxPasswordBytes || strings.ContainsAny(password, "\x00\r\n")) {
		return "", usagef("a password is one line of 1 to %d bytes; type it at the prompt, or pipe it in", maxPasswordBytes)
	}
	return password, err
}

func promptTwice(terminal int) (string, error) {
	var typed [2]string
	for i, prompt := range []string{"Password: ", "Again: "} {
		fmt.Fprint(os.Stderr, prompt)
		password, err := term.ReadPassword(terminal)
		fmt.Fprintln(os.Stderr)
		if err != nil {
			return "", err
		}
		typed[i] = string(password)
	}
	if typed[0] != typed[1] {
		return "", errors.New("the two passwords differ, and nothing was changed; try again")
	}
	return typed[0], nil
}
