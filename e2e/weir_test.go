//go:build interop

package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"weir/internal/kafkabed"
	"weir/internal/registrytest"
)

// brokerPorts leaves room for a broker that joins.
const brokerPorts = 4

// A topic's prefix picks its action. Topics with none of these fall under the default policy.
const weirConfig = `
listen: %s
upstream: {bootstrap: [%q], %s}
registry: {url: %q}
admin: {address: %q}
topics:
  - {match: "reject.*", on_violation: reject}
  - {match: "tag.*", on_violation: tag}
  - {match: "audit.*", on_violation: audit}
`

var weirBinary = shared(func() (string, error) {
	binary := filepath.Join(workDir, "weir")
	if output, err := exec.Command("go", "build", "-o", binary, "weir/cmd/weir").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building weir: %w\n%s", err, output)
	}
	return binary, nil
})

// weirProcesses holds the ID of each weir that has been started, as a key.
var weirProcesses sync.Map

// gateway is a running weir, with a registry of its own.
type gateway struct {
	cluster   *kafkabed.Cluster
	registry  *registrytest.Registry
	port      int
	bootstrap string
	events    string           // the file that takes its standard output
	front     kafkabed.Traffic // between clients and weir, if it was asked for
}

type gatewayOptions struct {
	listener kafkabed.Listener // default: Plain
	tapFront bool
	listen   string   // YAML, in place of the one plain listener
	upstream string   // more keys of that section, with commas between
	registry string   // a URL, in place of the gateway's own registry
	more     string   // added to the configuration, whose last key is topics
	env      []string // in place of the test's own
}

var sharedGateways sync.Map // name -> func() (*gateway, error)

// The gateways that tests share. A test that needs weir to be new, or its registry down, calls newGateway.
func mainGateway(t *testing.T) *gateway { return sharedGateway(t, "main", kafka4(t), kafkabed.Plain) }
func saslGateway(t *testing.T) *gateway { return sharedGateway(t, "sasl", kafka4(t), kafkabed.SASL) }
func oldGateway(t *testing.T) *gateway  { return sharedGateway(t, "old", kafka3(t), kafkabed.Plain) }

func sharedGateway(t *testing.T, name string, cluster *kafkabed.Cluster, listener kafkabed.Listener) *gateway {
	t.Helper()
	return sharedGatewayWith(t, name, cluster, gatewayOptions{listener: listener})
}

func sharedGatewayWith(t *testing.T, name string, cluster *kafkabed.Cluster, options gatewayOptions) *gateway {
	t.Helper()
	binary := weirBinary(t)
	get, _ := sharedGateways.LoadOrStore(name, shared(func() (*gateway, error) {
		return startGateway(binary, name, cluster, options, onExit)
	}))
	return get.(func(*testing.T) *gateway)(t)
}

func newGateway(t *testing.T, options gatewayOptions) *gateway {
	t.Helper()
	return newGatewayTo(t, kafka4(t), options)
}

func newGatewayTo(t *testing.T, cluster *kafkabed.Cluster, options gatewayOptions) *gateway {
	t.Helper()
	g, err := startGateway(weirBinary(t), uniqueName(t), cluster, options, func(stop func() error) {
		t.Cleanup(func() { must(t, stop()) })
	})
	must(t, err)
	return g
}

func startGateway(binary, name string, cluster *kafkabed.Cluster, options gatewayOptions, cleanUp func(func() error)) (*gateway, error) {
	adminPort, err := kafkabed.Ports(2 + brokerPorts)
	if err != nil {
		return nil, err
	}
	base := filepath.Join(workDir, "weir-"+name)
	g := &gateway{cluster: cluster, registry: registrytest.New(), port: adminPort + 1, events: base + ".events"}
	cleanUp(func() error { g.registry.Close(); return nil })

	host := kafkabed.WeirHost
	if options.tapFront {
		host = kafkabed.FrontHost
		for port := g.port; port <= g.port+brokerPorts; port++ {
			tap, err := g.front.Tap(kafkabed.Address(host, port), kafkabed.Address(kafkabed.WeirHost, port))
			if err != nil {
				return nil, err
			}
			cleanUp(tap.Close)
		}
	}
	g.bootstrap = kafkabed.Address(host, g.port)

	admin := kafkabed.Address(kafkabed.WeirHost, adminPort)
	listen := fmt.Sprintf("{address: %q, advertise: %q, broker_count: %d}", kafkabed.Address(kafkabed.WeirHost, g.port), host, len(cluster.Founders()))
	config := fmt.Appendf(nil, weirConfig, cmp.Or(options.listen, listen),
		cluster.Bootstrap(cmp.Or(options.listener, kafkabed.Plain)), options.upstream, cmp.Or(options.registry, g.registry.URL()), admin)
	config = append(config, options.more...)
	events, eventsErr := os.Create(g.events)
	log, logErr := os.Create(base + ".log")
	if err := errors.Join(eventsErr, logErr, os.WriteFile(base+".yaml", config, 0o600)); err != nil {
		return nil, err
	}
	defer events.Close()
	defer log.Close()
	cmd := exec.Command(binary, "serve", "--config", base+".yaml")
	cmd.Env, cmd.Stdout, cmd.Stderr = options.env, events, log
	process, err := kafkabed.Start(cmd)
	if err != nil {
		return nil, err
	}
	weirProcesses.Store(process.ID(), nil)
	cleanUp(func() error { return withLog(process.Stop(syscall.SIGTERM), log.Name()) })
	return g, withLog(process.Await(context.Background(), ready(admin)), log.Name())
}

func withLog(err error, log string) error {
	if err == nil {
		return nil
	}
	text, _ := os.ReadFile(log)
	return fmt.Errorf("%w; %s ends with:\n%s", err, log, text[max(0, len(text)-2000):])
}

func ready(admin string) func(context.Context) error {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+admin+"/readyz", nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New("/readyz: " + response.Status)
		}
		return nil
	}
}

// brokerAddress is where weir serves a broker.
func (g *gateway) brokerAddress(id int32) string {
	return kafkabed.Address(kafkabed.WeirHost, g.port+1+int(id))
}

// violation is a line of weir's standard output.
type violation struct {
	Event, Topic, Code, Path, Action string
	Count                            int
}

// logged tells whether weir has logged a damaged order on the topic.
func (g *gateway) logged(topic, action string) error {
	return g.loggedAt(topic, damageCode, damagePath, action)
}

func (g *gateway) loggedAt(topic, code, path, action string) error {
	lines, err := os.ReadFile(g.events)
	for line := range bytes.Lines(lines) {
		var v violation
		if json.Unmarshal(line, &v) == nil && v.Count > 0 &&
			v == (violation{"violation", topic, code, path, action, v.Count}) {
			return nil
		}
	}
	return errors.Join(err, fmt.Errorf("%s has no %s at %q on %s", g.events, code, path, topic))
}

func (g *gateway) awaitRejection(t *testing.T, topic, code, path string) {
	t.Helper()
	await(t, func(context.Context) error { return g.loggedAt(topic, code, path, "reject") })
}

func (g *gateway) awaitViolation(t *testing.T, topic, action string) {
	t.Helper()
	await(t, func(context.Context) error { return g.logged(topic, action) })
}
