package config

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"strings"
)

// complete fills in the defaults that depend on other settings, and checks settings against each other.
func (c *Config) complete() error {
	if err := cmp.Or(c.Registry.check(), c.Limits.complete(), c.Audit.check(), c.CheckSecurity(), c.checkKeys()); err != nil {
		return err
	}
	for i := range c.Listen {
		if err := c.Listen[i].check(); err != nil {
			return err
		}
	}
	for i := range c.Topics {
		if err := c.Topics[i].complete(&c.Registry); err != nil {
			return err
		}
		if err := c.checkEnvelope(&c.Topics[i]); err != nil {
			return err
		}
	}
	return nil
}

func (u *Upstream) check(listeners []Listener) error {
	at := u.At.Key("bootstrap")
	if len(u.Bootstrap) == 0 {
		return at.Errorf("missing; give a broker's HOST:PORT here, or with --upstream")
	}
	for _, broker := range u.Bootstrap {
		if broker.Host == "" || broker.Port == 0 {
			return at.Errorf("%s needs a host and a port, such as localhost:9092", broker)
		}
		if slices.ContainsFunc(listeners, func(l Listener) bool { return l.answersAt(broker) }) {
			return at.Errorf("%s is weir's own address; give a broker's, or change listen.address", broker)
		}
	}
	return nil
}

func (l *Listener) answersAt(address HostPort) bool {
	local := isLoopback(address.Host) && (isLoopback(l.Address.Host) || l.OnEveryAddress())
	return address.Port == l.Address.Port && (address.Host == l.Address.Host || local)
}

// OnEveryAddress reports whether the listening host is a wildcard, which no client can connect to.
func (l *Listener) OnEveryAddress() bool {
	ip, err := netip.ParseAddr(l.Address.Host)
	return l.Address.Host == "" || err == nil && ip.IsUnspecified()
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func (l *Listener) check() error {
	if _, err := netip.ParseAddr(l.Advertise); err != nil && strings.ContainsAny(l.Advertise, ":/ ") {
		return l.At.Key("advertise").Errorf("%q is not a host; leave out the port and any scheme", l.Advertise)
	}
	return cmp.Or(
		within(l.At.Key("broker_count"), l.BrokerCount, 0, 1000),
		within(l.At.Key("first_broker_id"), l.FirstBrokerID, 0, math.MaxInt32),
	)
}

func (r *Registry) check() error {
	plain := slices.ContainsFunc(r.URL, func(u URL) bool { return strings.HasPrefix(string(u), "http:") })
	switch {
	case len(r.URL) == 0 && len(r.At.keys) > 0:
		return r.At.Key("url").Errorf("missing; give the registry's URL, or remove the section")
	case r.Token != "" && r.Username != "":
		return r.At.Key("token").Errorf("give a token, or a username and a password, not both")
	case r.Password != "" && r.Username == "":
		return r.At.Key("username").Errorf("missing; a password needs one")
	case r.TLS != nil && plain:
		return r.At.Key("tls").Errorf("has no effect on an http:// URL; write https://, or remove it")
	case !(r.MaxRPS > 0):
		return r.At.Key("max_rps").Errorf("must be more than 0")
	}
	return r.TLS.check()
}

func (l *Limits) complete() error {
	if err := l.checkMemory(); err != nil {
		return err
	}
	l.RequestBytes = cmp.Or(l.RequestBytes, min(defaultRequestBytes, l.Memory/8))
	l.BatchBytes = cmp.Or(l.BatchBytes, min(defaultBatchBytes, l.Memory/4))
	return cmp.Or(
		l.fitsMemory("request_bytes", l.RequestBytes),
		l.fitsMemory("batch_bytes", l.BatchBytes),
		within(l.At.Key("depth"), l.Depth, 1, 10_000),
		within(l.At.Key("connections"), l.Connections, 1, 1_000_000),
	)
}

func (l *Limits) fitsMemory(key string, size Size) error {
	switch {
	case size > math.MaxInt32:
		return l.At.Key(key).Errorf("must be under 2GiB, which is Kafka's own limit")
	case size > l.Memory/4:
		return l.At.Key(key).Errorf("%s is more than a quarter of limits.memory; lower it, or raise limits.memory to %s", size, 4*size)
	}
	return nil
}

func within(at Place, value, lowest, highest int) error {
	if value < lowest || value > highest {
		return at.Errorf("must be from %d to %d", lowest, highest)
	}
	return nil
}
