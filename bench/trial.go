package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// row is one named measurement.
type row struct {
	name, title string
	measure     func(*trial) ([]figure, error)
}

// realKafkaRows run only when they are named. The build tag interop fills this in.
var realKafkaRows []row

// trial is one run of a row. It owns whatever the row starts.
type trial struct {
	options
	dir      string
	profile  string // where weir writes its CPU profile, if anywhere
	cleanups []func() error
}

func (r row) take(o options, parent string) (figures []figure, err error) {
	t := &trial{options: o, dir: filepath.Join(parent, r.name)}
	if o.profiles != "" {
		if err := os.MkdirAll(o.profiles, 0o750); err != nil {
			return nil, err
		}
		t.profile = filepath.Join(o.profiles, r.name+".prof")
	}
	if err := os.Mkdir(t.dir, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(t.dir)
	figures, err = r.measure(t)
	for _, cleanup := range slices.Backward(t.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return figures, err
}

func (t *trial) cleanup(f func() error) { t.cleanups = append(t.cleanups, f) }

// interleave takes each sample once a round. They take turns at going first, so that
// neither a drifting machine nor a warm cache favours one.
func interleave[T any](rounds int, samplers ...func() (T, error)) ([][]T, error) {
	taken := make([][]T, len(samplers))
	for round := range rounds {
		for turn := range samplers {
			i := (round + turn) % len(samplers)
			sample, err := samplers[i]()
			if err != nil {
				return nil, err
			}
			taken[i] = append(taken[i], sample)
		}
	}
	return taken, nil
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
