package config_test

import (
	"encoding"
	"fmt"
	"testing"
	"time"

	"weir/config"
)

// expectReadings takes the zero value to mean that the text is refused.
func expectReadings[T comparable, P interface {
	*T
	encoding.TextUnmarshaler
}](t *testing.T, readings map[string]T) {
	t.Helper()
	for text, want := range readings {
		var got, zero T
		if err := P(&got).UnmarshalText([]byte(text)); (err != nil) != (want == zero) || err == nil && got != want {
			t.Errorf("%q reads as %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestSizesAreReadExactlyOrRefused(t *testing.T) {
	expectReadings(t, map[string]config.Size{
		"512": 512, "1KiB": 1024, "1 kb": 1000, "100Mi": 100 << 20, "1.5GiB": 3 << 29,
		"1,5GiB": 0, "0": 0, "-1MiB": 0, "much": 0, "": 0, "15EiB": 0,
	})
}

func TestDurationsAreReadExactlyOrRefused(t *testing.T) {
	const day = config.Duration(24 * time.Hour)
	expectReadings(t, map[string]config.Duration{
		"500ms": day / 172_800, "1h 30M": day / 16, "400d": 400 * day, "1.5d": 3 * day / 2,
		"30": 0, "0s": 0, "-1m": 0, "1,5h": 0, "999999d": 0, "5m1d": 0,
	})
}

func TestAddressesAreReadExactlyOrRefused(t *testing.T) {
	expectReadings(t, map[string]config.HostPort{
		"\tkafka:9092\n": {Host: "kafka", Port: 9092}, "[::1]:1": {Host: "::1", Port: 1}, ":19092": {Port: 19092},
		"kafka": {}, "kafka:65536": {}, "PLAINTEXT://kafka:9092": {}, "::1:9092": {},
	})
}

func TestGlobsMatchWholeNames(t *testing.T) {
	for text, topics := range map[string]map[string]bool{
		"orders":    {"orders": true, "Orders": false, "orders2": false},
		"orders.*":  {"orders.eu.v1": true, "orders.": true, "ordersX": false},
		"t?-[!0-4]": {"t1-7": true, "t1-3": false, "t-7": false},
	} {
		var glob config.Glob
		if err := glob.UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
		for topic, want := range topics {
			expect(t, text+" on "+topic, glob.Matches(topic), want)
		}
	}
}

func TestOnlyEntriesThatCanNeverMatchArePointedOut(t *testing.T) {
	for globs, want := range map[[2]string]int{
		{"*", "a"}: 1, {"a.*", "a.b*"}: 1, {"a", "a"}: 1, {"a?", "ab"}: 1, {"a*", "a[xy]"}: 1,
		{"a", "*"}: 0, {"a?", "a*"}: 0, {"a.b*", "a.*"}: 0, {"a[x]", "a?"}: 0,
	} {
		c := mustParse(t, fmt.Sprintf("%stopics: [{match: %q}, {match: %q}]", withRegistry, globs[0], globs[1]))
		expect(t, fmt.Sprint("findings for ", globs), len(c.Unreachable()), want)
	}
}
