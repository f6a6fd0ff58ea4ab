package main

import (
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"weir/config"
	"weir/internal/certtest"
)

func TestAReloadTakesTheRegistrysNewAuthority(t *testing.T) {
	old, renewed := certtest.New(t.TempDir()), certtest.New(t.TempDir())
	registry := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "[]") }))
	registry.TLS, registry.Config.ErrorLog = certtest.Peer(renewed.File, renewed.Issue("registry", "127.0.0.1")), log.New(io.Discard, "", 0)
	registry.StartTLS()
	defer registry.Close()
	text, logger := fmt.Sprintf("registry: {url: %q, tls: {ca_file: %q}}", registry.URL, old.File), slog.New(slog.DiscardHandler)
	settings, err := config.Parse("weir.yaml", text, config.Overrides{NoCluster: true})
	if err != nil {
		t.Fatal(err)
	}
	contracts, err := openPolicy(settings, logger)
	if err != nil {
		t.Fatal(err)
	}
	defer contracts.close()
	if next, err := contracts.next(settings, logger); err != nil || next.schemas != contracts.schemas {
		t.Fatalf("with nothing changed, the schemas were not kept: %v", err)
	}
	if err := os.Rename(renewed.File, old.File); err != nil {
		t.Fatal(err)
	}
	next, err := contracts.next(settings, logger)
	if err != nil {
		t.Fatal(err)
	}
	contracts.handOver(next)
	if err := pingRegistry(t.Context(), contracts); err != nil {
		t.Error(err)
	}
}
