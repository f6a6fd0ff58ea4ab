//go:build interop

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"weir/internal/kafkabed"
	"weir/internal/registrytest"
)

// The guide's network, 10.0.0.0/24, is played by loopback addresses.
const (
	balancerHost = "127.0.0.10"
	clientHost   = "127.0.0.1"
)

var balancerInTheGuide = regexp.MustCompile("(?s)## Behind HAProxy\n.*?```yaml\n(.*?)```.*?```haproxy\n(.*?)```")

// fleet is three replicas behind HAProxy, both configured as docs/gateway.md shows.
type fleet struct {
	*gateway
	dir      string
	replicas []*replica
}

// replica is one of a fleet's.
type replica struct {
	name, base, admin string
	lives             int
	process           *kafkabed.Process
}

func newFleet(t *testing.T) *fleet {
	page, err := os.ReadFile("../docs/gateway.md")
	must(t, err)
	shown := balancerInTheGuide.FindStringSubmatch(string(page))
	if shown == nil {
		t.Fatal("docs/gateway.md no longer shows weir's and HAProxy's configurations")
	}
	adminPort, err := kafkabed.Ports(2 + brokerPorts)
	must(t, err)
	f := &fleet{
		gateway: &gateway{cluster: kafka4(t), registry: registrytest.New(), bootstrap: kafkabed.Address(balancerHost, adminPort+1)},
		dir:     filepath.Join(workDir, uniqueName(t)),
	}
	t.Cleanup(f.registry.Close)
	must(t, os.Mkdir(f.dir, 0o700))
	localised := func(text, host string) []byte {
		return []byte(strings.NewReplacer(
			"10.0.0.", "127.0.0.", "0.0.0.0", host, "gateway.example", balancerHost,
			"19080", fmt.Sprint(adminPort), "19092", fmt.Sprint(adminPort+1), "19098", fmt.Sprint(adminPort+1+brokerPorts),
			"kafka.example:9092", f.cluster.Bootstrap(kafkabed.Plain), "http://registry.example:8081", f.registry.URL(),
		).Replace(text))
	}

	for i := 1; i <= 3; i++ {
		name, host := fmt.Sprint("weir-", i), fmt.Sprint("127.0.0.", 10+i)
		r := &replica{name: name, base: filepath.Join(f.dir, name), admin: kafkabed.Address(host, adminPort)}
		must(t, os.WriteFile(r.base+".yaml", localised(shown[1]+`topics: [{match: "tag.*", on_violation: tag}]`, host), 0o600))
		r.start(t)
		f.replicas = append(f.replicas, r)
	}

	settings, installed := filepath.Join(f.dir, "haproxy.cfg"), kafkabed.Tool("WEIR_HAPROXY")
	must(t, os.WriteFile(settings, localised(shown[2], ""), 0o600))
	libraries, err := filepath.Glob(installed + "/lib/*-linux-gnu")
	must(t, err)
	cmd := exec.Command(installed+"/sbin/haproxy", "-db", "-f", settings)
	cmd.Env = []string{"LD_LIBRARY_PATH=" + strings.Join(libraries, ":")}
	haproxy := startLogged(t, cmd, filepath.Join(f.dir, "haproxy"))
	must(t, withLog(haproxy.Await(t.Context(), accepts(f.bootstrap)), filepath.Join(f.dir, "haproxy.log")))
	return f
}

// startLogged sends a process's output to base.events and base.log, and kills it when the test ends.
func startLogged(t *testing.T, cmd *exec.Cmd, base string) *kafkabed.Process {
	events, err := os.Create(base + ".events")
	must(t, err)
	defer events.Close()
	log, err := os.Create(base + ".log")
	must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = events, log
	process, err := kafkabed.Start(cmd)
	must(t, err)
	t.Cleanup(func() { _ = process.Stop(syscall.SIGKILL) }) // which it reports as a failure
	return process
}

func accepts(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	}
}

// file is one of the present life's.
func (r *replica) file(suffix string) string { return fmt.Sprint(r.base, ".", r.lives, suffix) }

func (r *replica) start(t *testing.T) {
	r.lives++
	r.process = startLogged(t, exec.Command(weirBinary(t), "serve", "--config", r.base+".yaml"), r.file(""))
	weirProcesses.Store(r.process.ID(), nil)
	must(t, withLog(r.process.Await(t.Context(), ready(r.admin)), r.file(".log")))
}

// auditLine is what a restart is judged by.
type auditLine struct {
	Event   string
	Address string `json:"client_address"`
}

func (r *replica) auditLog(t *testing.T) (lines []auditLine) {
	text, err := os.ReadFile(r.file(".events"))
	must(t, err)
	for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
		lines = append(lines, auditLine{})
		must(t, json.Unmarshal(line, &lines[len(lines)-1]))
	}
	return lines
}

// restart stops a replica that has clients, checks how it went, and waits until HAProxy has it back.
func (f *fleet) restart(t *testing.T, r *replica) {
	await(t, func(context.Context) error {
		if !slices.ContainsFunc(r.auditLog(t), func(line auditLine) bool { return line.Event == "violation" }) {
			return fmt.Errorf("%s has had no records", r.name)
		}
		return nil
	})
	signalled := time.Now()
	must(t, withLog(r.process.Stop(syscall.SIGTERM), r.file(".log")))
	t.Logf("%s exited with 0 after %s", r.name, time.Since(signalled).Round(10*time.Millisecond))
	if log, err := os.ReadFile(r.file(".log")); err != nil || bytes.Contains(log, []byte("drain.timeout")) {
		t.Errorf("%s did not drain within its deadline: %v\n%s", r.name, err, log)
	}
	lines := r.auditLog(t)
	if last := lines[len(lines)-1].Event; last != "stop" {
		t.Errorf("the audit log of %s ends with %q", r.name, last)
	}
	for _, line := range lines {
		if host, _, _ := strings.Cut(line.Address, ":"); line.Event == "violation" && host != clientHost {
			t.Fatalf("%s logged a client at %q, and they are all on %s", r.name, line.Address, clientHost)
		}
	}

	r.start(t)
	await(t, func(context.Context) error {
		log, err := os.ReadFile(filepath.Join(f.dir, "haproxy.log"))
		down, up := bytes.LastIndex(log, []byte(r.name+" is DOWN")), bytes.LastIndex(log, []byte(r.name+" is UP"))
		if down < 0 || up < down {
			return errors.Join(err, fmt.Errorf("HAProxy has not seen %s go and come back:\n%s", r.name, log))
		}
		return nil
	})
}
