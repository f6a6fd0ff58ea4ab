package main

import (
	"cmp"
	"context"
	stdtls "crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"weir/config"
	"weir/deploy/inject"
	"weir/tls"
)

// An API server waits no longer than this for a webhook.
const webhookTimeout = 30 * time.Second

func webhookCommand() *cobra.Command {
	var options inject.Options
	var address string
	var files config.TLS
	command := &cobra.Command{
		Use:     "webhook",
		Short:   "Add weir as a sidecar to annotated pods, as a Kubernetes admission webhook",
		Long:    "Serves /mutate and /healthz over HTTPS. The Helm chart runs and registers it. A pod's weir/ annotations outrank the flags.",
		Example: "  weir webhook --image registry.example/weir:0.1.0 --cert-file tls.crt --key-file tls.key",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := options.Check(); err != nil {
				return usageError{err}
			}
			if err := new(config.HostPort).UnmarshalText([]byte(address)); err != nil {
				return usagef("--listen: %v", err)
			}
			return serveWebhook(untilSignal(), address, &files, options, newLogger(slog.LevelInfo))
		},
	}
	addSidecarFlags(command, &options)
	command.Flags().StringVar(&address, "listen", "0.0.0.0:9443", "the `address` to serve")
	command.Flags().StringVar((*string)(&files.CertFile), "cert-file", "", "the certificate's PEM `file`, read again when it changes (required)")
	command.Flags().StringVar((*string)(&files.KeyFile), "key-file", "", "its key's PEM `file` (required)")
	cobra.CheckErr(command.MarkFlagRequired("cert-file"))
	cobra.CheckErr(command.MarkFlagRequired("key-file"))
	return command
}

func serveWebhook(ctx context.Context, address string, files *config.TLS, options inject.Options, logger *slog.Logger) error {
	secured, err := renewing(files, logger)
	if err != nil {
		return err
	}
	socket, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; free the port, or change --listen", err)
	}
	mux := http.NewServeMux()
	mux.Handle("POST /mutate", inject.Webhook(options, logger))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	server := &http.Server{
		Handler: mux, ReadTimeout: webhookTimeout, WriteTimeout: webhookTimeout,
		// Longer than an API server keeps a connection, or a call could meet one that is closing.
		IdleTimeout: 2 * time.Minute,
		ErrorLog:    slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(stdtls.NewListener(socket, secured)) }()
	logger.Info("listening", "address", socket.Addr(), "image", options.Image)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx)) // the timeouts bound it
	}
}

// renewing reads the files again for a new connection, once a second at most, and keeps the last good pair.
func renewing(files *config.TLS, logger *slog.Logger) (*tls.Config, error) {
	first, err := tls.Server(files, false)
	if err != nil || !files.HasCertificate() {
		return nil, usagef("%v; give --cert-file and --key-file a certificate and its key", cmp.Or(err, errors.New("no certificate")))
	}
	var current atomic.Pointer[tls.Config]
	current.Store(first)
	reload := rate.Sometimes{Interval: time.Second}
	return &tls.Config{GetConfigForClient: func(*stdtls.ClientHelloInfo) (*tls.Config, error) {
		reload.Do(func() {
			if next, err := tls.Server(files, false); err != nil {
				logger.Error("the old certificate stays in use", "error", err)
			} else {
				current.Store(next)
			}
		})
		return current.Load(), nil
	}}, nil
}
