package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"weir/config"
	"weir/policy"
	"weir/validate/keys"
)

const maxEnvelope = 100 << 20

func envelopeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "envelope",
		Short: "Make keys and test envelopes",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usagef("say keygen, fingerprint, seal or open") },
	}
	command.AddCommand(keygenCommand(), fingerprintCommand(), sealCommand(), openCommand())
	return command
}

// sealing is what the envelope commands share: a key, and how to print.
type sealing struct {
	configFile, key  string
	inBase64, asJSON bool

	secret      *keys.Secret
	fingerprint string
}

type sealed struct {
	Fingerprint string  `json:"fingerprint"`
	Envelope    []byte  `json:"envelope,omitempty"`
	Plaintext   *[]byte `json:"plaintext,omitempty"`
}

func keygenCommand() *cobra.Command {
	var s sealing
	command := &cobra.Command{
		Use:   "keygen FILE",
		Short: "Write a new key to a file, and print its fingerprint",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			s.key = files[0]
			if err := writeKey(s.key); err != nil {
				return err
			}
			if err := s.load(command, nil); err != nil {
				return err
			}
			return s.printFingerprint(command, nil)
		},
	}
	command.Flags().BoolVar(&s.asJSON, "json", false, "print JSON")
	return command
}

func writeKey(name string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return usagef("%q exists, and records may depend on it; give the new key a new name", name)
	} else if err != nil {
		return usageError{err}
	}
	_, err = fmt.Fprintln(file, keys.Generate())
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		os.Remove(name)
	}
	return err
}

func fingerprintCommand() *cobra.Command {
	var s sealing
	return s.withKey(&cobra.Command{
		Use:   "fingerprint --key KEY",
		Short: "Print what a record's header must call a key",
		Args:  cobra.NoArgs,
		RunE:  s.printFingerprint,
	})
}

func sealCommand() *cobra.Command {
	var s sealing
	command := s.withKey(&cobra.Command{
		Use:   "seal --key KEY [FILE]",
		Short: "Print the envelope of a file or standard input",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, files []string) error {
			plaintext, err := readInput(append(files, "-")[0], maxEnvelope)
			if err != nil {
				return err
			}
			envelope := s.secret.Seal(plaintext)
			if s.inBase64 {
				return s.print(sealed{Envelope: envelope}, append(base64.StdEncoding.AppendEncode(nil, envelope), '\n'))
			}
			return s.print(sealed{Envelope: envelope}, envelope)
		},
	})
	command.Flags().BoolVar(&s.inBase64, "base64", false, "print it in base64, as a string field holds it")
	return command
}

func openCommand() *cobra.Command {
	var s sealing
	command := s.withKey(&cobra.Command{
		Use:   "open --key KEY [FILE]",
		Short: "Print the plaintext of an envelope in a file or on standard input",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, files []string) error {
			envelope, err := readInput(append(files, "-")[0], 2*maxEnvelope)
			if err != nil {
				return err
			}
			if s.inBase64 {
				if envelope, err = keys.AppendBase64(nil, envelope); err != nil {
					return errors.New("the input is not base64; leave out --base64 for an envelope's own bytes")
				}
			}
			plaintext, authentic := s.secret.Open([]byte{}, envelope)
			if !authentic {
				return errors.New("the envelope fails authentication; check the key, that no newline was added, and whether it needs --base64")
			}
			return s.print(sealed{Plaintext: &plaintext}, plaintext)
		},
	})
	command.Flags().BoolVar(&s.inBase64, "base64", false, "the envelope is in base64")
	return command
}

func (s *sealing) withKey(command *cobra.Command) *cobra.Command {
	command.PreRunE = s.load
	command.Flags().StringVar(&s.key, "key", "", "a key's `file`, or with --config its name")
	command.Flags().StringVar(&s.configFile, "config", "", "the YAML `file` that names the key")
	command.Flags().BoolVar(&s.asJSON, "json", false, "print JSON, with bytes in base64")
	_ = command.MarkFlagRequired("key") // the flag exists
	return command
}

func (s *sealing) load(command *cobra.Command, _ []string) (err error) {
	key := &config.Key{File: config.Path(s.key)}
	if s.configFile != "" {
		settings, err := config.Load(s.configFile, config.Overrides{NoCluster: true})
		if err != nil {
			return err
		}
		if key = settings.KeyNamed(s.key); key == nil {
			return usagef("%s has no key named %q", s.configFile, s.key)
		}
	}
	if !key.Held() {
		return usagef("weir does not hold the key %q; give --key a key's file, or the name of one that has file, vault or aws_kms", s.key)
	}
	if s.secret, err = policy.FetchKey(command.Context(), key); err != nil {
		return err
	}
	if s.fingerprint = key.Fingerprint; s.fingerprint == "" {
		s.fingerprint = s.secret.Fingerprint().String()
	}
	return nil
}

func (s *sealing) printFingerprint(*cobra.Command, []string) error {
	return s.print(sealed{}, []byte(s.fingerprint+"\n"))
}

func (s *sealing) print(result sealed, plain []byte) error {
	if s.asJSON {
		result.Fingerprint = s.fingerprint
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	_, err := os.Stdout.Write(plain)
	return err
}
