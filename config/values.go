package config

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"
)

// Path is a file's name. A relative one starts at the configuration file's folder.
type Path string

// Destination is a Path that weir writes to, so that a change to it is no reason to reload.
type Destination string

// HostPort is an address to listen on or connect to.
type HostPort struct {
	Host string
	Port int
}

func (a HostPort) String() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.Port)) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *HostPort) UnmarshalText(text []byte) error {
	host, port, err := net.SplitHostPort(strings.TrimSpace(string(text)))
	number, badPort := strconv.ParseUint(port, 10, 16)
	if err != nil || badPort != nil || strings.ContainsAny(host, "/ ") {
		return fmt.Errorf("%q is not an address; write HOST:PORT, such as 127.0.0.1:9092", text)
	}
	*a = HostPort{host, int(number)}
	return nil
}

// Addresses is a list, or one string with commas, as Kafka's clients take it.
type Addresses []HostPort

func (a *Addresses) decode(d *decoder, node *yaml.Node, at Place) error {
	return decodeCommaList(d, node, (*[]HostPort)(a), at)
}

// URL is the address of an HTTP service.
type URL string

// UnmarshalText implements encoding.TextUnmarshaler. Its errors do not repeat a URL, which may hold a password.
func (u *URL) UnmarshalText(text []byte) error {
	parsed, err := url.Parse(strings.TrimSpace(string(text)))
	switch {
	case err != nil || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https"):
		return errors.New("not a URL; write it with http:// or https://, such as http://localhost:8081")
	case parsed.User != nil:
		return errors.New("the URL holds credentials, which would show in logs; move them to username and password")
	}
	*u = URL(strings.TrimRight(parsed.String(), "/"))
	return nil
}

// URLs is a list, or one string with commas.
type URLs []URL

func (u *URLs) decode(d *decoder, node *yaml.Node, at Place) error {
	return decodeCommaList(d, node, (*[]URL)(u), at)
}

// Size is a number of bytes, written like 100MiB.
type Size int

func (s Size) String() string { return strings.ReplaceAll(humanize.IBytes(uint64(s)), " ", "") }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	// The library drops commas, which would read 1,5GiB as 15GiB.
	bytes, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	if err != nil || bytes == 0 || bytes > math.MaxInt || strings.Contains(string(text), ",") {
		return fmt.Errorf("%q is not a size; write one like 512KiB, 100MiB or 1.5GiB", text)
	}
	*s = Size(bytes)
	return nil
}

// Duration is a length of time, written like 30s.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	plain, unit := strings.ToLower(strings.ReplaceAll(string(text), " ", "")), time.Duration(1)
	// Days stand alone, since the other units of 5m1d would be multiplied too.
	if days, inDays := strings.CutSuffix(plain, "d"); inDays && strings.Trim(days, "0123456789.") == "" {
		plain, unit = days+"h", 24
	}
	parsed, err := time.ParseDuration(plain)
	if err != nil || parsed <= 0 || parsed > math.MaxInt64/unit {
		return fmt.Errorf("%q is not a length of time; write one like 500ms, 30s, 5m, 24h or 400d", text)
	}
	*d = Duration(parsed * unit)
	return nil
}

// Delay is a Duration that may be 0.
type Delay Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Delay) UnmarshalText(text []byte) error {
	if parsed, err := time.ParseDuration(string(text)); err == nil && parsed == 0 {
		*d = 0
		return nil
	}
	return (*Duration)(d).UnmarshalText(text)
}
