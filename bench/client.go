package main

import (
	"bufio"
	"fmt"
	"net"
	"time"

	"weir/protocol"
)

// client is one connection.
type client struct {
	conn           net.Conn
	in             *bufio.Reader
	buffer         []byte
	sent, answered int32
	// topics are addressed in turn.
	topics []string
}

func (b *bed) connect(address string) (*client, error) {
	conn, err := dial(address, b.secure)
	if err != nil {
		return nil, err
	}
	b.cleanup(conn.Close)
	return &client{conn: conn, in: bufio.NewReader(conn), topics: b.topicList}, nil
}

func (c *client) send(e *exchange) error {
	protocol.SetRequestID(e.frame, c.sent)
	copy(e.frame[e.topicAt:], c.topics[int(c.sent)%len(c.topics)])
	c.sent++
	if err := c.conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err := c.conn.Write(e.frame)
	return err
}

// receive returns the next response, which lasts until the one after.
func (c *client) receive() (frame []byte, err error) {
	if c.buffer, err = readFrame(c.in, c.buffer); err != nil {
		return nil, err
	}
	if id, _ := protocol.ResponseID(c.buffer); id != c.answered {
		return nil, fmt.Errorf("response %d came in place of %d", id, c.answered)
	}
	c.answered++
	return c.buffer, nil
}

func (c *client) ask(e *exchange) ([]byte, error) {
	if err := c.send(e); err != nil {
		return nil, err
	}
	return c.receive()
}

// pump keeps so many requests in flight for as long as more says, and checks every response.
func (c *client) pump(traffic []*exchange, inFlight int32, more func() bool) (done load, err error) {
	for sending := true; sending || c.answered < c.sent; {
		if sending && c.sent-c.answered < inFlight {
			if err := c.send(traffic[int(c.sent)%len(traffic)]); err != nil {
				return done, err
			}
			sending = more()
			continue
		}
		e := traffic[int(c.answered)%len(traffic)]
		frame, err := c.receive()
		if err == nil {
			err = e.check(frame)
		}
		if err != nil {
			return done, err
		}
		done.add(e.load)
	}
	return done, nil
}

func during(length time.Duration) func() bool {
	deadline := time.Now().Add(length)
	return func() bool { return time.Now().Before(deadline) }
}

func times(count int) func() bool {
	return func() bool { count--; return count > 0 }
}
