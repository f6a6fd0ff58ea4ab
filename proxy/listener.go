package proxy

import (
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"sync"

	"weir/config"
	"weir/protocol"
)

// listener is a bootstrap port, and a port or a name for each broker. A broker's port stays open once
// it has been named, since a broker that is gone usually comes back.
type listener struct {
	server    *Server
	index     int
	settings  config.Listener
	bootstrap *net.TCPAddr

	mu       sync.Mutex
	ports    map[int32]int
	failures map[int32]error
}

func (s *Server) listen(settings config.Listener) (*listener, error) {
	l := &listener{server: s, index: len(s.listeners), settings: settings, ports: map[int32]int{}, failures: map[int32]error{}}
	socket, err := net.Listen("tcp", settings.Address.String())
	if err != nil {
		return nil, fmt.Errorf("%w; free the port, or change listen.address (--listen)", err)
	}
	l.bootstrap = socket.Addr().(*net.TCPAddr)
	s.running.Go(func() { s.accept(socket, l, protocol.AnyBroker) })
	return l, nil
}

// port returns a broker's port, and opens it if need be.
func (l *listener) port(node int32) (port int, served bool) {
	if node == protocol.AnyBroker || l.settings.Routing == config.BySNI {
		return l.bootstrap.Port, true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if port, open := l.ports[node]; open {
		return port, true
	}
	socket, err := l.open(node)
	if err != nil {
		if l.failures[node] == nil {
			l.server.logger.Error(err.Error())
		}
		l.failures[node] = err
		return 0, false
	}
	if err := l.settings.CheckBroker(node); err != nil {
		l.server.logger.Warn(err.Error())
	}
	delete(l.failures, node)
	l.ports[node] = socket.Addr().(*net.TCPAddr).Port
	l.server.running.Go(func() { l.server.accept(socket, l, node) })
	return l.ports[node], true
}

func (l *listener) open(node int32) (net.Listener, error) {
	address := l.settings.Address
	// With port 0, the system picks the brokers' ports too.
	if address.Port != 0 {
		offset := int(node) - l.settings.FirstBrokerID
		if address.Port += 1 + offset; offset < 0 || address.Port > math.MaxUint16 {
			return nil, fmt.Errorf("broker %d would be on port %d; set listen.first_broker_id to the lowest broker ID", node, address.Port)
		}
	}
	socket, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, fmt.Errorf("broker %d has no port: %w; free the port, or change listen.address (--listen)", node, err)
	}
	return socket, nil
}

// openPorts opens a port for each known broker or, while weir cannot ask for them, broker_count ports.
func (l *listener) openPorts() {
	brokers := l.server.cluster.Brokers()
	for _, node := range brokers {
		l.port(node)
	}
	if len(brokers) == 0 && l.server.cluster.DemandsSASL() {
		for i := range l.settings.BrokerCount {
			l.port(int32(l.settings.FirstBrokerID + i))
		}
	}
}

// unserved says why a broker of the cluster has no port.
func (l *listener) unserved() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for node, err := range l.failures {
		if _, exists := l.server.cluster.Address(node); exists {
			return err
		}
	}
	return nil
}

// brokerHost is the host of a broker, for a client that is told of the listener's as shared.
func (l *listener) brokerHost(node int32, shared string) string {
	if node == protocol.AnyBroker || l.settings.Routing != config.BySNI {
		return shared
	}
	return strings.Replace(l.settings.BrokerNames, config.BrokerID, strconv.Itoa(int(node)), 1)
}

// brokerNamed is the broker that a TLS server name stands for. Any other name is the bootstrap's.
func (l *listener) brokerNamed(name string) int32 {
	name = strings.ToLower(name)
	before, after, _ := strings.Cut(l.settings.BrokerNames, config.BrokerID)
	node, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(name, before), after), 10, 31)
	if err != nil || l.brokerHost(int32(node), "") != name {
		return protocol.AnyBroker
	}
	return int32(node)
}

// host is what a client that came in on conn is told to connect to.
func (l *listener) host(conn net.Conn) string {
	switch {
	case l.settings.Advertise != "":
		return l.settings.Advertise
	case l.settings.OnEveryAddress():
		return hostOf(conn.LocalAddr())
	}
	return l.settings.Address.Host
}

func hostOf(address net.Addr) string {
	host, _, _ := net.SplitHostPort(address.String()) // a TCP address always splits
	return host
}
