package policy

import (
	"log/slog"
	"time"

	"weir/config"
	"weir/tls"
	"weir/validate"
	"weir/validate/registry"
)

// OpenRegistry returns the cache that a policy reads, or nil where there is no registry. It does not wait for the network.
func OpenRegistry(settings *config.Registry, logger *slog.Logger) (*validate.Schemas, error) {
	if len(settings.URL) == 0 {
		return nil, nil
	}
	options := registry.Options{
		Username: settings.Username,
		Password: settings.Password,
		Token:    settings.Token,
		Refresh:  time.Duration(settings.Refresh),
		MaxRPS:   settings.MaxRPS,
		CacheDir: string(settings.CacheDir),
		Memory:   int(config.ProcessMemory()),
		Logger:   logger,
	}
	for _, url := range settings.URL {
		options.URLs = append(options.URLs, string(url))
	}
	var err error
	if options.TLS, err = tls.Client(settings.TLS); err != nil {
		return nil, err
	}
	schemas, err := registry.Open(options, validate.Compile)
	if err != nil {
		return nil, settings.At.Errorf("%v", err)
	}
	return schemas, nil
}
