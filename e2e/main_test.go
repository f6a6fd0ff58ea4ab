//go:build interop

// Package e2e drives the weir binary with real clients against Apache Kafka. Run it with `make interop`.
package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"weir/internal/kafkabed"
)

// workDir holds every process's configuration and log. It is kept when a test fails.
var workDir string

var atExit struct {
	sync.Mutex
	steps []func() error
}

func TestMain(m *testing.M) {
	var err error
	if workDir, err = os.MkdirTemp("", "weir-interop-"); err != nil {
		panic(err)
	}
	status := m.Run()
	for _, step := range slices.Backward(atExit.steps) {
		if err := step(); err != nil {
			fmt.Println("FAIL:", err)
			status = 1
		}
	}
	if status == 0 {
		os.RemoveAll(workDir)
	} else {
		fmt.Println("The logs of weir, the brokers and the clients are in", workDir)
	}
	os.Exit(status)
}

func onExit(step func() error) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.steps = append(atExit.steps, step)
}

// shared makes something once, for the first test that asks for it.
func shared[T any](create func() (T, error)) func(*testing.T) T {
	once := sync.OnceValues(create)
	return func(t *testing.T) T {
		t.Helper()
		value, err := once()
		must(t, err)
		return value
	}
}

var (
	kafka4 = shared(func() (*kafkabed.Cluster, error) { return startCluster("kafka4", kafkabed.Kafka4, 3) })
	kafka3 = shared(func() (*kafkabed.Cluster, error) {
		return startCluster("kafka3", kafkabed.Kafka3, 1, "auto.create.topics.enable=true")
	})
)

func startCluster(name, classPathVariable string, brokers int, properties ...string) (*kafkabed.Cluster, error) {
	cluster, err := kafkabed.StartCluster(context.Background(),
		kafkabed.Options{ClassPathVariable: classPathVariable, Brokers: brokers, Secure: true, Properties: properties, Dir: filepath.Join(workDir, name)})
	if err == nil {
		onExit(func() error {
			cluster.Close()
			return nobodyWentAround(cluster)
		})
	}
	return cluster, err
}

// bounded is the context for one step of a test.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), kafkabed.Patience)
	t.Cleanup(cancel)
	return ctx
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, condition func(context.Context) error) {
	t.Helper()
	must(t, kafkabed.Await(t.Context(), condition))
}
