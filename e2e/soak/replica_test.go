//go:build interop

package soak

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"weir/internal/kafkabed"
)

const settings = `
listen: {address: %q, advertise: %q}
admin: {address: %q}
upstream: {bootstrap: [%q, %q, %q]}
registry: {url: %q}
audit: {path: audit.jsonl, rotate: {size: 1MiB}}
`

// replica is one weir, with its files in a folder.
type replica struct {
	binary, dir, host, admin string
	settings                 string
	log                      *os.File

	// life is held by a fault that needs the process to stay the same one.
	life    sync.Mutex
	process *kafkabed.Process
}

func (g *gateway) newReplica(t *testing.T, binary, dir, host string, adminPort int) *replica {
	r := &replica{binary: binary, dir: dir, host: host, admin: kafkabed.Address(host, adminPort)}
	seed := func(id int) string { return g.cluster.Brokers[id].Address(kafkabed.Plain) }
	r.settings = fmt.Sprintf(settings, kafkabed.Address(host, adminPort+1), kafkabed.FrontHost, r.admin, seed(0), seed(1), seed(2), g.registry.URL())
	must(t, os.Mkdir(dir, 0o700))
	must(t, r.configure(""))
	var err error
	r.log, err = os.Create(r.file("weir.log"))
	must(t, err)
	must(t, r.start(t.Context()))
	t.Cleanup(func() { r.kill(); r.log.Close() })
	must(t, r.await(t.Context(), "weir_ready", func(ready float64) bool { return ready == 1 }))
	return r
}

func (r *replica) file(name string) string { return filepath.Join(r.dir, name) }

// configure replaces the file in one step, with more lines at the end of the policy.
func (r *replica) configure(more string) error {
	if err := os.WriteFile(r.file("next.yaml"), []byte(r.settings+policy+more), 0o600); err != nil {
		return err
	}
	return os.Rename(r.file("next.yaml"), r.file("weir.yaml"))
}

func (r *replica) start(ctx context.Context) (err error) {
	cmd := exec.Command(r.binary, "serve", "--config", r.file("weir.yaml"))
	// Hiding the file makes this a pipe, which a limit on the size of files leaves alone.
	cmd.Stderr = struct{ io.Writer }{r.log}
	if r.process, err = kafkabed.Start(cmd); err != nil {
		return err
	}
	return r.await(ctx, "go_goroutines", func(float64) bool { return true })
}

func (r *replica) kill() {
	_ = r.process.Stop(syscall.SIGKILL) // which it reports as a failure
}

// limitFiles has the kernel cut short, and then refuse, any write past that size, as a full disk would.
func (r *replica) limitFiles(size uint64) error {
	return unix.Prlimit(r.process.ID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil)
}

// metrics adds up the series of each name.
func (r *replica) metrics() (map[string]float64, error) {
	response, err := http.Get("http://" + r.admin + "/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	sums := map[string]float64{}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if line := lines.Text(); !strings.HasPrefix(line, "#") {
			value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
			if err != nil {
				return nil, err
			}
			sums[line[:strings.IndexAny(line, "{ ")]] += value
		}
	}
	return sums, lines.Err()
}

func (r *replica) await(ctx context.Context, metric string, holds func(float64) bool) error {
	return r.process.Await(ctx, func(context.Context) error {
		sums, err := r.metrics()
		if err == nil && !holds(sums[metric]) {
			return fmt.Errorf("%s of %s stays at %v", metric, r.dir, sums[metric])
		}
		return err
	})
}

func (r *replica) verifyLogs(t *testing.T) {
	output, err := exec.Command(r.binary, "audit", "verify", r.file("audit.jsonl")).CombinedOutput()
	verdict, _, _ := bytes.Cut(output, []byte("\n"))
	t.Logf("audit log of %s: %s", filepath.Base(r.dir), verdict)
	log, logErr := os.ReadFile(r.log.Name())
	if err := errors.Join(err, logErr); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	if bytes.Contains(log, []byte("panic")) {
		t.Errorf("%s tells of a panic", r.log.Name())
	}
}
