package main

import (
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"weir/config"
	"weir/policy"
	"weir/tls"
	"weir/validate"
	"weir/validate/keys"
)

// source is where a command's settings come from: flags, then the environment, then the file.
type source struct {
	file string
	config.Overrides
}

func (s *source) addFlags(command *cobra.Command) {
	flag(command, &s.file, "config", "the YAML `file`")
	flag(command, &s.Registry, "registry", "the Schema Registry's `URL`")
	if !s.NoCluster {
		flag(command, &s.Upstream, "upstream", "brokers to start from, as `HOST:PORT`, with commas between")
	}
}

// flag keeps the variable's value out of --help, since a URL may hold a password.
func flag(command *cobra.Command, into *string, name, usage string) {
	variable := "WEIR_" + strings.ToUpper(name)
	command.Flags().StringVar(into, name, "", usage+" (or "+variable+")")
	*into = os.Getenv(variable)
}

func (s *source) load() (*config.Config, error) { return config.Load(s.file, s.Overrides) }

// judging is a policy, and the registry and the keys behind it.
type judging struct {
	*policy.Policy
	schemas  *validate.Schemas
	registry config.Registry
	trust    *tls.Config // the registry's
	keys     *keys.Ring  // the same after every reload
}

func openPolicy(settings *config.Config, logger *slog.Logger) (*judging, error) {
	return openPolicyWith(keys.NewRing(logger), settings, logger)
}

// openToolPolicy is for a command that runs beside the proxy. It leaves the cache alone, which is the proxy's and may be out of date.
func openToolPolicy(settings *config.Config) (*judging, error) {
	settings.Registry.CacheDir = ""
	return openPolicy(settings, slog.New(slog.DiscardHandler))
}

// openEnforcedPolicy tells what enforcing would do, whatever the mode.
func openEnforcedPolicy(settings *config.Config) (*judging, error) {
	settings.Mode = config.Enforce
	return openToolPolicy(settings)
}

func openPolicyWith(ring *keys.Ring, settings *config.Config, logger *slog.Logger) (*judging, error) {
	trust, err := tls.Client(settings.Registry.TLS)
	if err != nil {
		return nil, err
	}
	schemas, err := policy.OpenRegistry(&settings.Registry, logger)
	if err != nil {
		return nil, err
	}
	j := &judging{schemas: schemas, registry: settings.Registry, trust: trust, keys: ring}
	if j.Policy, err = policy.New(settings, schemas, ring); err != nil {
		j.closeRegistry()
		return nil, err
	}
	return j, nil
}

// next compiles changed settings. What the registry has said is kept, unless its own section or authorities have changed.
func (j *judging) next(settings *config.Config, logger *slog.Logger) (*judging, error) {
	trust, err := tls.Client(settings.Registry.TLS)
	if err != nil {
		return nil, err
	}
	if !config.Same(j.registry, settings.Registry) || trust != nil && !trust.RootCAs.Equal(j.trust.RootCAs) {
		return openPolicyWith(j.keys, settings, logger)
	}
	next := *j
	next.Policy, err = policy.New(settings, j.schemas, j.keys)
	return &next, err
}

func (j *judging) handOver(next *judging) {
	if j.schemas != next.schemas {
		j.closeRegistry()
	}
	*j = *next
}

func (j *judging) close() {
	j.keys.Close()
	j.closeRegistry()
}

func (j *judging) closeRegistry() {
	if j.schemas != nil {
		j.schemas.Close()
	}
}
