package format

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"
)

var examples = map[string]struct{ good, bad []string }{
	"date": {[]string{"2024-02-29", "2000-02-29"}, []string{"1900-02-29", "2026-04-31", "2026-00-01", "2026-13-01", "2026-1-01", "२०26-01"}},
	"time": {
		[]string{"12:00:00Z", "12:00:00.123456789012+05:30", "23:59:60z", "15:59:60-08:00"},
		[]string{"12:00:00", "12:00:60Z", "24:00:00Z", "12:00:00.Z", "12:00:00+24:00", "12:00:00 01:00"},
	},
	"date-time": {[]string{"2026-03-01T12:00:00Z", "2026-03-01t12:00:00.5-01:00"}, []string{"2026-03-01 12:00:00Z", "2026-03-01T12:00:00", "2026-03-01"}},
	"duration":  {[]string{"P1Y2M3DT4H5M6S", "PT5M", "P2W"}, []string{"P", "PT", "P1W1D", "1D"}},
	"uuid": {
		[]string{"0f8fad5b-d9cb-469f-A165-70867728950e"},
		[]string{"0f8fad5b-d9cb-469f-a165-70867728950g", "0f8fad5bd-9cb-469f-a165-70867728950e", strings.Repeat("-", 36)},
	},
	"email": {
		[]string{"a.b+c@shop.example", `"a @b"@x`, "a@[10.0.0.1]", "a@[IPv6:::1]"},
		[]string{"a", "@x", "a..b@x", "a@", "a@-x", "a b@x", strings.Repeat("a", 65) + "@x"},
	},
	"hostname":              {[]string{"a-b.example", "1"}, []string{"a_b", "a..b", strings.Repeat("a", 64), strings.Repeat("a.", 127) + "a"}},
	"ipv4":                  {[]string{"255.0.10.1"}, []string{"256.0.0.1", "01.1.1.1", "1.1.1"}},
	"ipv6":                  {[]string{"::", "1:2:3:4:5:6:7:8", "::ffff:1.2.3.4", "1::"}, []string{"1::2::3", "1:2:3:4:5:6:7", "fe80::1%eth0"}},
	"uri":                   {[]string{"https://u@[::1]:80/a%20b?c=d#e", "urn:a:b", "file:///a"}, []string{"/a", "http://a/b c", "http://a/%z", "http://a/é"}},
	"uri-reference":         {[]string{"", "../a?b", "//a", "#b"}, []string{`a\b`, "1:a", "#a#"}},
	"iri":                   {[]string{"http://杭州.example/é"}, []string{"é", "http://a/ "}},
	"iri-reference":         {[]string{"é"}, []string{`é\`}},
	"uri-template":          {[]string{"/a/{b}{?c,d*}"}, []string{"/{a", "/{}"}},
	"json-pointer":          {[]string{"", "/a~0/"}, []string{"a", "/~2"}},
	"relative-json-pointer": {[]string{"0#", "12/a"}, []string{"01", "/a"}},
}

func TestEveryFormatJudgesWithoutAllocating(t *testing.T) {
	for name := range formats {
		check, example := Named(name), examples[name]
		for _, text := range example.good {
			if !check([]byte(text)) {
				t.Errorf("%s refuses %q", name, text)
			}
		}
		for _, text := range example.bad {
			if check([]byte(text)) {
				t.Errorf("%s accepts %q", name, text)
			}
		}
		if text := []byte(example.good[0]); testing.AllocsPerRun(1, func() { check(text) }) > 0 {
			t.Errorf("%s allocates", name)
		}
	}
	if Named("int32") != nil {
		t.Error("an unknown format has a check")
	}
}

// Only an automaton takes a text of any length; a grammar that outgrew one would backtrack, and give up on these.
func TestLongTextsPass(t *testing.T) {
	text := strings.Repeat("/a%20", 50_000)
	for name, prefix := range map[string]string{
		"uri": "a:", "iri": "a:", "uri-reference": "", "iri-reference": "", "uri-template": "", "json-pointer": "", "relative-json-pointer": "0",
	} {
		if !Named(name)([]byte(prefix + text)) {
			t.Errorf("%s refuses a long text", name)
		}
	}
}

func TestEveryDayAgreesWithTheCalendar(t *testing.T) {
	for _, year := range []int{0, 1900, 2000, 2023, 2024, 2100} {
		for day := range 14 * 33 {
			agree(t, fmt.Sprintf("%04d-%02d-%02d", year, day/33, day%33))
		}
	}
}

func agree(t *testing.T, text string) {
	_, notDate := time.Parse(time.DateOnly, text)
	address, _ := netip.ParseAddr(text)
	oracles := map[string]bool{"date": notDate == nil, "ipv4": address.Is4(), "ipv6": address.Is6() && address.Zone() == ""}
	for name := range formats {
		got := Named(name)([]byte(text))
		if want, known := oracles[name]; known && got != want {
			t.Errorf("%s on %q gave %t", name, text, got)
		}
	}
}

func FuzzFormats(f *testing.F) {
	for _, example := range examples {
		for _, text := range append(example.good, example.bad...) {
			f.Add(text)
		}
	}
	f.Fuzz(agree)
}
