package tls

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"time"

	"weir/internal/certtest"
)

// metered counts writes, and can hold back the end of each.
type metered struct {
	net.Conn
	writes   int
	withhold bool
	withheld []byte
}

func (m *metered) Write(data []byte) (int, error) {
	m.writes++
	if m.withhold {
		m.withheld = bytes.Clone(data[len(data)/2:])
		_, err := m.Conn.Write(data[:len(data)/2])
		return len(data), err
	}
	return m.Conn.Write(data)
}

func connected(tb testing.TB) (client, server *Conn, wire *metered) {
	tb.Helper()
	check := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	authority := certtest.New(tb.TempDir())
	settings := certtest.Peer(authority.File, authority.Issue("peer", "127.0.0.1"))
	settings.DynamicRecordSizingDisabled = true
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer socket.Close()
	near, err := net.Dial("tcp", socket.Addr().String())
	check(err)
	far, err := socket.Accept()
	check(err)
	tb.Cleanup(func() { near.Close(); far.Close() })
	accepted := make(chan error)
	go func() {
		var err error
		server, err = Accept(tb.Context(), far, settings)
		accepted <- err
	}()
	wire = &metered{Conn: near}
	client, err = Connect(tb.Context(), wire, socket.Addr().String(), settings)
	check(errors.Join(err, <-accepted))
	wire.writes = 0
	return client, server, wire
}

func TestPiecesOfAnySizeArriveWholeInFewWrites(t *testing.T) {
	client, server, wire := connected(t)
	random := rand.New(rand.NewPCG(1, 2))
	source := make([]byte, 1<<20)
	for i := range source {
		source[i] = byte(random.Uint32())
	}
	for range 50 {
		var pieces [][]byte
		for range 1 + random.IntN(40) {
			size := []int{0, 1, 50, recordSize - 1, recordSize, recordSize + 1, 300_000}[random.IntN(7)]
			pieces = append(pieces, source[random.IntN(1000):][:size])
		}
		want := bytes.Join(pieces, nil)
		got, read := make([]byte, len(want)), make(chan error)
		go func() {
			_, err := io.ReadFull(server, got)
			read <- err
		}()
		wire.writes = 0
		must(t, errors.Join(client.WritePieces(pieces), <-read))
		if !bytes.Equal(got, want) || wire.writes > 2+len(want)/gatherSize {
			t.Fatalf("%d bytes in %d pieces took %d writes; intact: %t", len(want), len(pieces), wire.writes, bytes.Equal(got, want))
		}
	}
}

// The proxy peeks with a deadline, to see whether a client has sent more.
func TestAReadThatTimesOutInMidRecordLosesNothing(t *testing.T) {
	client, server, wire := connected(t)
	wire.withhold = true
	must(t, client.WritePieces([][]byte{[]byte("a whole record")}))
	got := make([]byte, 100)
	must(t, server.SetReadDeadline(time.Now().Add(20*time.Millisecond)))
	if n, err := server.Read(got); n > 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("read %d bytes, %v", n, err)
	}
	_, err := wire.Conn.Write(wire.withheld)
	must(t, errors.Join(err, server.SetReadDeadline(time.Time{})))
	if n, err := server.Read(got); string(got[:n]) != "a whole record" {
		t.Errorf("read %q, %v", got[:n], err)
	}
}

func BenchmarkWrite(b *testing.B) {
	small := make([][]byte, 512)
	for i := range small {
		small[i] = make([]byte, 512)
	}
	for shape, pieces := range map[string][][]byte{"512x512B": small, "1x256KiB": {make([]byte, 256<<10)}} {
		for way, write := range map[string]func(*Conn) error{
			"gathered": func(c *Conn) error { return c.WritePieces(pieces) },
			"one-by-one": func(c *Conn) (err error) {
				for _, piece := range pieces {
					_, err = c.Write(piece)
				}
				return err
			},
		} {
			b.Run(shape+"/"+way, func(b *testing.B) {
				client, server, _ := connected(b)
				go io.Copy(io.Discard, server) //nolint:errcheck // it ends with the connection
				b.SetBytes(256 << 10)
				b.ReportAllocs()
				for b.Loop() {
					if err := write(client); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
