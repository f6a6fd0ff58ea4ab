package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"weir/audit"
	"weir/config"
	"weir/proxy"
	"weir/telemetry"
)

func serveCommand() *cobra.Command {
	var from source
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Run the proxy",
		Example: "  weir serve --upstream kafka:9092 --registry http://registry:8081\n  weir serve --config weir.yaml",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			hangUps := make(chan os.Signal, 1)
			signal.Notify(hangUps, syscall.SIGHUP)
			from.Watch = new(config.Watch)
			settings, err := from.load()
			if err != nil {
				return err
			}
			// A log that nobody reads is an error to handle, not a reason to die.
			signal.Ignore(syscall.SIGPIPE)
			ctx := untilSignal()
			return serve(ctx, settings, os.Stdout, newLogger(slog.LevelInfo), func(r *running) error {
				r.reloadUntil(ctx, from, hangUps)
				r.logger.Info("draining")
				r.server.Drain(r.settings.Drain)
				return nil
			})
		},
	}
	from.addFlags(command)
	flag(command, &from.Listen, "listen", "the bootstrap `address`; broker N is on its port + 1 + N; default 127.0.0.1:19092")
	flag(command, &from.Advertise, "advertise", "the `host` that clients are told; default the listening host")
	flag(command, &from.Admin, "admin", "the `address` of /healthz, /readyz and /metrics; default 127.0.0.1:19080")
	flag(command, &from.Mode, "mode", "enforce, or observe to only watch")
	return command
}

// running is a proxy that serves, and what it stands on.
type running struct {
	settings  *config.Config
	contracts *judging
	server    *proxy.Server
	events    audit.Sink
	logger    *slog.Logger
}

// serve runs the proxy for as long as the given function does.
func serve(ctx context.Context, settings *config.Config, events io.Writer, logger *slog.Logger, while func(*running) error) error {
	contracts, err := openPolicy(settings, logger)
	if err != nil {
		return err
	}
	defer contracts.close()
	contracts.keys.Prefetch()
	metrics, err := telemetry.Start(telemetry.Options{Version: buildVersion(), Logger: logger})
	if err != nil {
		return usageError{err}
	}
	defer metrics.Close()
	log, err := audit.Open(audit.Options{
		Settings: &settings.Audit, Out: events, Copy: metrics.AuditLines(), Logger: logger, Version: buildVersion(), Digest: contracts.Digest(),
	})
	if err != nil {
		return err
	}
	defer closeAudit(log, logger)
	sink := metrics.Wrap(log)

	socket, err := net.Listen("tcp", settings.Admin.Address.String())
	if err != nil {
		return fmt.Errorf("%w; free the port, or change admin.address (--admin)", err)
	}
	defer socket.Close()
	server, err := proxy.Start(proxy.Options{Settings: settings, Policy: contracts.Policy, Events: sink, Logger: logger})
	if err != nil {
		return err
	}
	defer server.Close()
	metrics.Watch(telemetrySources(server, sink, contracts.keys))
	admin := &http.Server{Handler: probes(server, metrics.Handler()), ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second}
	go admin.Serve(socket) //nolint:errcheck // it returns only once it is closed
	defer admin.Close()

	shedStartUp()
	logger.Info("listening", "address", server.Addresses()[0], "admin", socket.Addr(), "mode", settings.Mode)
	warnOfGaps(ctx, settings, contracts, logger)
	return while(&running{settings, contracts, server, sink, logger})
}

func probes(server *proxy.Server, metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		// The reason is in the log. It names brokers' addresses, which are not for clients.
		if server.Ready() != nil {
			http.Error(w, "not ready; see weir's log", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

func warnOfGaps(ctx context.Context, settings *config.Config, contracts *judging, logger *slog.Logger) {
	for _, finding := range settings.Unreachable() {
		logger.Warn(finding.Error())
	}
	if contracts.schemas == nil {
		if len(settings.Topics) == 0 {
			logger.Warn("no registry and no topics, so nothing is checked; set registry.url (--registry)")
		}
		return
	}
	atStart := *contracts
	go func() {
		if err := pingRegistry(ctx, &atStart); err != nil && ctx.Err() == nil {
			logger.Error(err.Error())
		}
	}()
}
