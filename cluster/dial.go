package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"weir/protocol"
	"weir/tls"
)

const (
	dialTimeout = 5 * time.Second
	// A list of brokers this fresh is believed, even if one of them does not answer.
	listBelievedFor = time.Second
	// An address that failed is tried last for this long.
	avoidFor = 30 * time.Second
)

// Link is a connection to a broker.
type Link struct {
	net.Conn
	Address string
	// Guessed is true if the wanted broker's address was unknown or dead, so that this may be
	// another broker. Ask it for Metadata before it serves the client.
	Guessed bool
	// Versions is nil unless weir has logged in.
	Versions Versions

	renewAt time.Time
}

// CloseWrite tells the broker that no more requests come.
func (l *Link) CloseWrite() error { return l.Conn.(interface{ CloseWrite() error }).CloseWrite() }

// dialNode connects with the account's certificate, and does not log in.
func (c *Cluster) dialNode(ctx context.Context, node int32, account *Account) (*Link, error) {
	if node == protocol.AnyBroker {
		return c.dialAny(ctx, "", account)
	}
	address, known := c.Address(node)
	err := fmt.Errorf("the cluster has no broker %d", node)
	if known {
		var link *Link
		if link, err = c.dial(ctx, address, account); err == nil {
			return link, nil
		}
		err = fmt.Errorf("cannot reach broker %d at the address that it advertises: %w", node, err)
	}
	c.mu.Lock()
	believed := time.Since(c.listedAt) < listBelievedFor
	c.mu.Unlock()
	if believed {
		return nil, err
	}
	link, failure := c.dialAny(ctx, address, account)
	if failure != nil {
		return nil, err
	}
	link.Guessed = true
	return link, nil
}

func (c *Cluster) dialAny(ctx context.Context, except string, account *Account) (*Link, error) {
	var first error
	for _, address := range c.candidates() {
		if address == except {
			continue
		}
		link, err := c.dial(ctx, address, account)
		if err == nil {
			return link, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, fmt.Errorf("cannot reach any broker: %w", cmp.Or(first, net.ErrClosed))
}

// candidates takes the bootstrap addresses in turn, and outlasts them through the brokers that they named.
func (c *Cluster) candidates() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nextStart = (c.nextStart + 1) % len(c.bootstrap)
	all := slices.Concat(c.bootstrap[c.nextStart:], c.bootstrap[:c.nextStart])
	for _, address := range *c.brokers.Load() {
		if !slices.Contains(c.bootstrap, address) {
			all = append(all, address)
		}
	}
	maps.DeleteFunc(c.failedAt, func(_ string, at time.Time) bool { return time.Since(at) > avoidFor })
	slices.SortStableFunc(all, func(a, b string) int { return c.failedAt[a].Compare(c.failedAt[b]) })
	return all
}

func (c *Cluster) dial(ctx context.Context, address string, account *Account) (*Link, error) {
	conn, err := account.connect(ctx, address)
	if err != nil {
		c.avoid(address)
		return nil, err
	}
	return &Link{Conn: conn, Address: address}, nil
}

func (a *Account) connect(ctx context.Context, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	raw, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil || a.tls == nil {
		return raw, err
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	conn, err := tls.Connect(ctx, raw, address, a.tls)
	if err == nil {
		return conn, nil
	}
	raw.Close()
	if hungUp(err) {
		return nil, fmt.Errorf("%s hung up on the TLS handshake, as a port without TLS does", address)
	}
	return nil, err
}

func (c *Cluster) avoid(address string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failedAt[address] = time.Now()
}
