package config

import (
	"math"
	"runtime/debug"
	"strings"
	"testing"
)

func TestPromise8Bounded_MemoryFollowsTheProcessLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for _, c := range []struct {
		process    int64
		text, want string
	}{
		{math.MaxInt64, "", "1.0GiB 100MiB 256MiB"},
		{8 << 30, "", "1.0GiB 100MiB 256MiB"},
		{512 << 20 * 9 / 10, "", "230MiB 29MiB 58MiB"},
		{512 << 20, "limits: {depth: 9}", "256MiB 32MiB 64MiB"},
		{30 << 20, "", "16MiB 2.0MiB 4.0MiB"},
		{512 << 20, "limits: {memory: 400MiB}", "400MiB 50MiB 100MiB"},
		{512 << 20, "limits: {memory: 1GiB}", "limits.memory: 1.0GiB is more than the 512MiB that weir has"},
	} {
		debug.SetMemoryLimit(c.process)
		var got string
		if settings, err := Parse("weir.yaml", c.text, Overrides{NoCluster: true}); err != nil {
			got = err.Error()
		} else {
			got = settings.Limits.Memory.String() + " " + settings.Limits.RequestBytes.String() + " " + settings.Limits.BatchBytes.String()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q with %d bytes: got %s, want %s", c.text, c.process, got, c.want)
		}
	}
}
