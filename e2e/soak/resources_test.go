//go:build interop

package soak

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
)

// sample is a replica's metrics at one moment.
type sample map[string]float64

// gauges are what must stay flat.
var gauges = []struct {
	name, metric string
	unit         float64
	// atRest is what a replica without clients may have beyond a new one, for its own connections to Kafka and the registry.
	atRest float64
}{
	{"resident MiB", "process_resident_memory_bytes", 1 << 20, 64},
	{"heap MiB", "go_memstats_heap_inuse_bytes", 1 << 20, 64},
	{"goroutines", "go_goroutines", 1, 30},
	{"descriptors", "process_open_fds", 1, 15},
	{"clients", "weir_connections", 1, 0},
	{"buffers KiB", "weir_memory_used_bytes", 1 << 10, 0},
}

// The first four must not grow. The others tell why they would.
const heldFlat = 4

func (r *replica) sample() (sample, error) {
	sums, err := r.metrics()
	taken := sample{}
	for _, g := range gauges {
		value, found := sums[g.metric]
		if err == nil && !found {
			err = fmt.Errorf("/metrics has no %s", g.metric)
		}
		taken[g.name] = value / g.unit
	}
	return taken, err
}

func (r *replica) sampleInto(t *testing.T, samples *[]sample) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var sampling sync.WaitGroup
	sampling.Go(func() {
		for pause(ctx, beat(4)) {
			taken, err := r.sample()
			if err != nil {
				t.Error(err)
				return
			}
			*samples = append(*samples, taken)
		}
	})
	return func() { cancel(); sampling.Wait() }
}

// comesToRest finds even a small leak, since nothing that clients caused may outlast them.
func (r *replica) comesToRest(t *testing.T, idle sample) {
	var now sample
	err := r.process.Await(t.Context(), func(context.Context) (err error) {
		if now, err = r.sample(); err != nil {
			return err
		}
		for _, g := range gauges {
			if now[g.name] > idle[g.name]+g.atRest {
				return fmt.Errorf("with every client gone, %s stay at %.0f, from %.0f at the start", g.name, now[g.name], idle[g.name])
			}
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
	t.Logf("before the first client, and after the last:\n%s", table([]string{"before", "after"}, []sample{idle, now}))
}

// medians sums up each sixth of a run.
func medians(samples []sample) []sample {
	sixths := make([]sample, 6)
	for i := range sixths {
		sixths[i] = sample{}
		for _, g := range gauges {
			var values []float64
			for _, s := range samples[i*len(samples)/len(sixths) : (i+1)*len(samples)/len(sixths)] {
				values = append(values, s[g.name])
			}
			slices.Sort(values)
			sixths[i][g.name] = values[len(values)/2]
		}
	}
	return sixths
}

func trend(samples []sample) string {
	return table([]string{"1/6", "2/6", "3/6", "4/6", "5/6", "6/6"}, medians(samples))
}

// growths compares the last sixth with the first half. The margin is for the clients, which move between replicas.
func growths(samples []sample) (found []string) {
	const margin = 1.25
	sixths := medians(samples)
	for _, g := range gauges[:heldFlat] {
		if early, late := max(sixths[0][g.name], sixths[1][g.name], sixths[2][g.name]), sixths[5][g.name]; late > early*margin {
			found = append(found, fmt.Sprintf("%s grew from %.0f to %.0f", g.name, early, late))
		}
	}
	return found
}

func table(columns []string, samples []sample) string {
	var text strings.Builder
	out := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(out, "\t%s\t\n", strings.Join(columns, "\t"))
	for _, g := range gauges {
		fmt.Fprint(out, g.name, "\t")
		for _, s := range samples {
			fmt.Fprintf(out, "%.0f\t", s[g.name])
		}
		fmt.Fprintln(out)
	}
	out.Flush()
	return text.String()
}
