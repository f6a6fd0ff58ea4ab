// Package config turns the YAML file into typed, checked settings.
package config

import "time"

// Config is every setting. After Load it is complete, and never changes.
type Config struct {
	Mode     Mode       `yaml:"mode"`
	Listen   []Listener `yaml:"listen"`
	Upstream Upstream   `yaml:"upstream"`
	Registry Registry   `yaml:"registry"`
	Admin    Admin      `yaml:"admin"`
	Audit    AuditLog   `yaml:"audit"`
	Keys     []Key      `yaml:"keys"`
	Limits   Limits     `yaml:"limits"`
	Drain    Drain      `yaml:"drain"`

	TopicNames Pattern    `yaml:"topic_names"`
	Include    []string   `yaml:"include"`
	Topics     []Contract `yaml:"topics"`

	At Place

	emptyIncludes []error
}

// Mode says whether contracts are enforced.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	Observe Mode = "observe"
)

func (Mode) choices() []Mode { return []Mode{Enforce, Observe} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Mode) UnmarshalText(text []byte) error { return choose(m, text) }

// Listener is a bootstrap port, and the brokers' ports that follow it.
type Listener struct {
	Address       HostPort `yaml:"address"`
	Advertise     string   `yaml:"advertise"`
	BrokerCount   int      `yaml:"broker_count"`
	FirstBrokerID int      `yaml:"first_broker_id"`
	TLS           *TLS     `yaml:"tls"`
	Auth          *Auth    `yaml:"auth"`

	Routing           Routing     `yaml:"routing"`
	BrokerNames       string      `yaml:"broker_names"`
	ProxyProtocolFrom []Network   `yaml:"proxy_protocol_from"`
	LoginTimeout      Duration    `yaml:"login_timeout"`
	DenyAPIs          []DeniedAPI `yaml:"deny_apis"`

	At Place
}

// Upstream is the brokers' side.
type Upstream struct {
	Bootstrap  Addresses          `yaml:"bootstrap"`
	TLS        *TLS               `yaml:"tls"`
	Accounts   map[string]Account `yaml:"accounts"`
	OwnAccount string             `yaml:"own_account"`

	At Place
}

// Registry is the Schema Registry. Without a URL there is none.
type Registry struct {
	URL      URLs        `yaml:"url"`
	Username string      `yaml:"username"`
	Password string      `yaml:"password"`
	Token    string      `yaml:"token"`
	TLS      *TLS        `yaml:"tls"`
	Context  string      `yaml:"context"`
	Refresh  Duration    `yaml:"refresh"`
	MaxRPS   float64     `yaml:"max_rps"`
	CacheDir Destination `yaml:"cache_dir"`

	At Place
}

// Admin is the address of the probes.
type Admin struct {
	Address HostPort `yaml:"address"`

	At Place
}

// Drain is how weir stops.
type Drain struct {
	Delay   Delay    `yaml:"delay"`
	Timeout Duration `yaml:"timeout"`

	At Place
}

// Limits bound what clients can make weir hold.
type Limits struct {
	RequestBytes Size `yaml:"request_bytes"`
	BatchBytes   Size `yaml:"batch_bytes"`
	Depth        int  `yaml:"depth"`
	Connections  int  `yaml:"connections"`
	Memory       Size `yaml:"memory"`

	At Place
}

const (
	mebibyte = 1 << 20

	defaultRequestBytes = 100 * mebibyte
	defaultBatchBytes   = 256 * mebibyte
)

func (c *Config) setDefaults() {
	c.Mode = Enforce
	c.Drain.Timeout = Duration(20 * time.Second)
	c.Audit.setDefaults()
	c.Registry.Refresh, c.Registry.MaxRPS = Duration(time.Minute), 50
	c.Admin.Address = HostPort{"127.0.0.1", 19080}
	c.Limits = Limits{Depth: 200, Connections: 10_000, Memory: defaultMemory()}
	c.Listen = make([]Listener, 1)
	c.Listen[0].setDefaults()
}

func (l *Listener) setDefaults() {
	l.Address = HostPort{"127.0.0.1", 19092}
	l.BrokerCount = 6
	l.Routing, l.LoginTimeout = ByPort, Duration(15*time.Second)
}
