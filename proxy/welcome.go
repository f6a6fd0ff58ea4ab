package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/pires/go-proxyproto"

	"weir/audit"
	"weir/config"
	"weir/tls"
)

// serve takes a connection through what comes before Kafka's protocol, and then through that.
func (l *listener) serve(raw net.Conn, node int32) {
	defer raw.Close()
	g := l.gate()
	deadline := time.Now().Add(time.Duration(g.settings.LoginTimeout))
	client, err := l.welcome(g, raw, deadline)
	if err != nil {
		l.notWelcome(client, err)
		return
	}
	var peer tls.Peer
	if secure, isTLS := client.(*tls.Conn); isTLS {
		if peer = secure.Peer(); l.settings.Routing == config.BySNI {
			node = l.brokerNamed(secure.ConnectionState().ServerName)
		}
	}
	s := newSession(l, node, client)
	s.peer, s.socket = peer, raw
	defer s.leave()
	if err := s.begin(g, deadline); err != nil {
		s.end(err)
	}
	s.run()
}

// welcome returns the connection as far as it has come, even with an error.
func (l *listener) welcome(g *gate, raw net.Conn, deadline time.Time) (client net.Conn, err error) {
	from := raw.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap().WithZone("")
	balanced := slices.ContainsFunc(g.settings.ProxyProtocolFrom, func(n config.Network) bool { return n.Contains(from) })
	if !balanced && g.tls == nil {
		return raw, nil
	}
	ctx, cancel := context.WithDeadline(l.server.draining, deadline)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { reset(raw) })
	if client = raw; balanced {
		client, err = readProxyHeader(raw)
	}
	if err == nil && g.tls != nil {
		var secure net.Conn
		if secure, err = tls.Accept(context.WithoutCancel(ctx), client, g.tls); err == nil {
			client = secure
		}
	}
	if !stop() {
		return client, fmt.Errorf("the PROXY header or the TLS handshake did not come within listen.login_timeout: %w", ctx.Err())
	}
	return client, err
}

func (l *listener) notWelcome(client net.Conn, err error) {
	if errors.Is(err, tls.ErrCertificateRefused) {
		l.server.events.Note(audit.Event{
			Kind: audit.Authentication, Client: audit.Client{Address: client.RemoteAddr().String()},
			Mechanism: string(certificateMechanism), Result: audit.Failure, Reason: clip(err.Error(), 512), Count: 1,
		})
	}
	if !isHangUp(err) {
		l.server.complain("closed a connection", "client_address", client.RemoteAddr(), "error", err)
	}
}

// relayed is a connection from a load balancer, under the addresses of the client's own.
// It embeds the TCP connection, and so keeps its gathered writes and its half close.
type relayed struct {
	*net.TCPConn
	early         []byte
	remote, local net.Addr
}

func (r *relayed) RemoteAddr() net.Addr { return r.remote }
func (r *relayed) LocalAddr() net.Addr  { return r.local }

func (r *relayed) Read(into []byte) (int, error) {
	if len(r.early) == 0 {
		return r.TCPConn.Read(into)
	}
	n := copy(into, r.early)
	r.early = r.early[n:]
	return n, nil
}

// readProxyHeader demands a header: if it were optional, a client could send its own through a balancer that sends none.
func readProxyHeader(raw net.Conn) (net.Conn, error) {
	in := bufio.NewReaderSize(raw, 512)
	if _, err := in.Peek(1); err != nil {
		return raw, err
	}
	header, err := proxyproto.Read(in)
	if err != nil {
		return raw, errors.New("no valid PROXY header came from an address in proxy_protocol_from; turn the protocol on in the load balancer")
	}
	conn := &relayed{TCPConn: raw.(*net.TCPConn), remote: raw.RemoteAddr(), local: raw.LocalAddr()}
	conn.early, _ = in.Peek(in.Buffered()) // what is buffered can be peeked at
	// A balancer's health check names no client.
	if remote, local, isTCP := header.TCPAddrs(); isTCP && header.Command.IsProxy() {
		conn.remote, conn.local = remote, local
	}
	return conn, nil
}
