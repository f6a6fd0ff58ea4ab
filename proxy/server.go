// Package proxy serves Kafka's clients: listeners, connections, reply order, and a file
// for each API that weir does more with than pass it on.
package proxy

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"weir/audit"
	"weir/budget"
	"weir/cluster"
	"weir/config"
	"weir/deadletter"
	"weir/policy"
	"weir/proxy/sasl"
)

// Options are a Server's parts.
type Options struct {
	Settings *config.Config
	Policy   *policy.Policy
	Events   audit.Sink
	Logger   *slog.Logger
}

// Server is the proxy.
type Server struct {
	limits  config.Limits
	events  audit.Sink
	logger  *slog.Logger
	cluster *cluster.Cluster
	budget  *budget.Budget

	currentPolicy atomic.Pointer[policy.Policy]
	credentials   atomic.Pointer[Credentials]
	grants        grants
	throttle      sasl.Throttle

	unready       atomic.Bool
	draining      context.Context
	startDraining context.CancelFunc

	ctx         context.Context
	stop        context.CancelFunc
	running     sync.WaitGroup
	listeners   []*listener
	late        chan lateBatch
	letters     *deadletter.Writer
	shareDoubts shareDoubts
	sightings   sightings

	capacity    capacity
	connections atomic.Int64
	// helping counts the goroutines that judge for a busy connection.
	helping atomic.Int64
	// Clients can cause log lines as fast as they can connect.
	complaints *rate.Limiter
	upstream   atomic.Pointer[upstreamHealth]
}

// Start opens the ports and serves until Close. It does not wait for the cluster.
func Start(options Options) (*Server, error) {
	credentials, err := LoadCredentials(options.Settings)
	if err != nil {
		return nil, err
	}
	brokers, err := cluster.New(options.Settings.Upstream)
	if err != nil {
		return nil, err
	}
	limits := options.Settings.Limits
	room, err := capacityFor(limits.Connections)
	if err != nil {
		return nil, err
	}
	s := &Server{
		limits:     limits,
		capacity:   room,
		events:     options.Events,
		logger:     options.Logger,
		cluster:    brokers,
		grants:     grants{bySession: map[*session]grant{}},
		budget:     budget.New(int(limits.Memory), int(limits.RequestBytes), int(limits.BatchBytes)),
		late:       make(chan lateBatch, maxLateBatches),
		complaints: rate.NewLimiter(5, 50),
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.draining, s.startDraining = context.WithCancel(s.ctx)
	s.SetPolicy(options.Policy)
	s.letters = deadletter.NewWriter(s.cluster)
	s.useCredentials(credentials)
	for _, settings := range options.Settings.Listen {
		l, err := s.listen(settings)
		if err != nil {
			s.Close()
			return nil, err
		}
		s.listeners = append(s.listeners, l)
	}
	s.running.Go(s.watchCluster)
	s.running.Go(s.judgeLateBatches)
	return s, nil
}

// Addresses are the bootstrap addresses, one for each listener.
func (s *Server) Addresses() []string {
	addresses := make([]string, len(s.listeners))
	for i, l := range s.listeners {
		addresses[i] = l.bootstrap.String()
	}
	return addresses
}

// SetPolicy takes effect with each connection's next request.
func (s *Server) SetPolicy(p *policy.Policy) { s.currentPolicy.Store(p) }

// Close ends every connection, and waits for that.
func (s *Server) Close() {
	s.stop()
	s.running.Wait()
	s.letters.Close()
}

func (s *Server) accept(socket net.Listener, l *listener, node int32) {
	defer context.AfterFunc(s.draining, func() { socket.Close() })()
	for {
		conn, err := socket.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			s.complain("cannot accept a connection; if there are too many open files, raise ulimit -n", "error", err)
			time.Sleep(50 * time.Millisecond)
		case s.connections.Add(1) > int64(s.capacity.connections):
			s.connections.Add(-1)
			reset(conn)
			s.complain("refused a connection; raise "+s.capacity.limitedBy+", or add replicas", "client_address", conn.RemoteAddr(), "limit", s.capacity.connections)
		default:
			s.running.Go(func() {
				defer s.connections.Add(-1)
				l.serve(conn, node)
			})
		}
	}
}

func (s *Server) complain(message string, attributes ...any) {
	if s.complaints.Allow() {
		s.logger.Warn(message, attributes...)
	}
}
