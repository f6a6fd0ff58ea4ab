package tls

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	recordSize = 16 << 10
	// So much ciphertext goes to the kernel in one call.
	gatherSize = 128 << 10
)

// Conn is a TLS connection that can write many pieces with few records and few system calls.
// A read that times out leaves it sound; a write that does, does not.
type Conn struct {
	*tls.Conn
	wire *gatherer
}

// ErrCertificateRefused marks a handshake that failed over the client's certificate.
var ErrCertificateRefused = errors.New("the client's certificate is refused")

// Accept shakes hands with a client. Its errors name the cause.
func Accept(ctx context.Context, raw net.Conn, settings *Config) (*Conn, error) {
	wire := &gatherer{Conn: raw}
	conn := &Conn{tls.Server(wire, settings), wire}
	err := conn.HandshakeContext(ctx)
	switch unverified, shown := errors.AsType[*tls.CertificateVerificationError](err); {
	case err == nil:
		return conn, nil
	case errors.As(err, new(tls.RecordHeaderError)) && !strings.Contains(err.Error(), "record with version"):
		return nil, errors.New("the client speaks plaintext, and this port TLS; set its security.protocol to SSL or SASL_SSL")
	case shown:
		return nil, fmt.Errorf("%w: it claims %.200q: %w", ErrCertificateRefused, Subject(unverified.UnverifiedCertificates[0]), err)
	// The second is a certificate that cannot be parsed, or whose key the client lacks.
	case strings.Contains(err.Error(), "didn't provide a certificate") || strings.Contains(err.Error(), "client certificate"):
		return nil, fmt.Errorf("%w: %w", ErrCertificateRefused, err)
	}
	return nil, explain(err, "the client", ValidityOf("listen.tls", settings))
}

// Connect shakes hands with the server at an address, whose certificate must bear that host's name.
func Connect(ctx context.Context, raw net.Conn, address string, settings *Config) (*Conn, error) {
	settings = settings.Clone()
	host, _, _ := net.SplitHostPort(address) // it has been dialled, so it splits
	settings.ServerName = cmp.Or(settings.ServerName, host)
	wire := &gatherer{Conn: raw}
	conn := &Conn{tls.Client(wire, settings), wire}
	err := conn.HandshakeContext(ctx)
	switch {
	case err == nil:
		return conn, nil
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return nil, fmt.Errorf("the certificate of %s is refused (%w); renew it, or correct upstream.tls", address, err)
	}
	return nil, explain(err, address, ValidityOf("upstream.tls", settings))
}

// explain adds what a peer's alert leaves out.
func explain(err error, peer string, own []Validity) error {
	for _, validity := range own {
		if lapsed := validity.Check(); lapsed != nil {
			return fmt.Errorf("the TLS handshake with %s failed (%v): %w", peer, err, lapsed) //nolint:errorlint // a hang-up is no ordinary one here
		}
	}
	return fmt.Errorf("the TLS handshake with %s failed: %w", peer, err)
}

type writeBuffers struct {
	plain  [recordSize]byte
	sealed [gatherSize + 2*recordSize]byte
}

var spareBuffers = sync.Pool{New: func() any { return new(writeBuffers) }}

// WritePieces writes the pieces one after another, in full records. Only one call runs at a time.
func (c *Conn) WritePieces(pieces [][]byte) error {
	if len(pieces) == 1 && len(pieces[0]) <= recordSize {
		_, err := c.Write(pieces[0])
		return err
	}
	buffers := spareBuffers.Get().(*writeBuffers)
	defer spareBuffers.Put(buffers)
	c.wire.hold(buffers.sealed[:0])
	err := c.seal(pieces, buffers.plain[:0])
	return cmp.Or(err, c.wire.release())
}

// seal copies only what does not fill a record by itself.
func (c *Conn) seal(pieces [][]byte, record []byte) (err error) {
	for _, piece := range pieces {
		for len(piece) > 0 && err == nil {
			n := len(piece) - len(piece)%recordSize
			if len(record) == 0 && n > 0 {
				_, err = c.Write(piece[:n])
			} else {
				n = min(len(piece), recordSize-len(record))
				record = append(record, piece[:n]...)
			}
			if piece = piece[n:]; len(record) == recordSize {
				_, err = c.Write(record)
				record = record[:0]
			}
		}
	}
	if err == nil && len(record) > 0 {
		_, err = c.Write(record)
	}
	return err
}

// CloseWrite ends the TCP stream too: a broker that read the TLS alert along with a request waits for more.
func (c *Conn) CloseWrite() error {
	return cmp.Or(c.Conn.CloseWrite(), c.wire.Conn.(interface{ CloseWrite() error }).CloseWrite())
}

// Close does not wait its turn behind a write to a peer that has stopped reading.
func (c *Conn) Close() error {
	if c.wire.holding.Load() {
		return c.wire.Close()
	}
	return c.Conn.Close()
}

// gatherer lies under TLS, which would make a system call for each record.
type gatherer struct {
	net.Conn
	holding atomic.Bool
	// mu is needed since a TLS read may write, to answer a key update.
	mu   sync.Mutex
	held []byte
}

func (g *gatherer) hold(room []byte) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.held = room
	g.holding.Store(true)
}

func (g *gatherer) Write(record []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.held == nil {
		return g.Conn.Write(record)
	}
	if g.held = append(g.held, record...); len(g.held) < gatherSize {
		return len(record), nil
	}
	return len(record), g.flush()
}

func (g *gatherer) release() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.flush()
	g.held = nil
	g.holding.Store(false)
	return err
}

func (g *gatherer) flush() (err error) {
	if len(g.held) > 0 {
		_, err = g.Conn.Write(g.held)
		g.held = g.held[:0]
	}
	return err
}
