package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

const deadLetterSuffix = ".dlq"

// broker counts and discards what is produced, and answers Fetch from a can. An embedded
// cluster behind it answers everything else, and advertises this broker's address.
type broker struct {
	socket  net.Listener
	network kfake.VirtualNetwork
	cluster *kfake.Cluster

	mu sync.Mutex
	// canned holds Fetch responses by the offset that they start at.
	canned map[int64][]byte
	// seeksTags is off where there should be none, since the search takes time from the other processes.
	seeksTags bool
	received  tally
}

// tally counts what Produce requests held. Only wireBytes is right before magic 2.
type tally struct{ wireBytes, records, tags, deadLetters int }

func startBroker(secure *tls.Config, partitions int, topics []string, seeksTags bool) (*broker, error) {
	socket, err := listen(secure)
	if err != nil {
		return nil, err
	}
	b := &broker{socket: socket, seeksTags: seeksTags, canned: map[int64][]byte{}}
	b.cluster, err = kfake.NewCluster(kfake.ListenFn(b.network.Listen), kfake.Ports(socket.Addr().(*net.TCPAddr).Port),
		kfake.SeedTopics(int32(partitions), topics...))
	if err != nil {
		socket.Close()
		return nil, err
	}
	go func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			go b.serve(conn)
		}
	}()
	return b, nil
}

func (b *broker) address() string { return b.socket.Addr().String() }

func (b *broker) close() error {
	b.cluster.Close()
	return b.socket.Close()
}

// serve hangs up at the first fault, which the client then reports.
func (b *broker) serve(conn net.Conn) {
	defer conn.Close()
	var embedded net.Conn
	var frame, response []byte
	for {
		var err error
		if frame, err = readFrame(conn, frame); err != nil {
			return
		}
		request, err := protocol.ParseRequest(frame)
		switch {
		case err == nil && request.Key == kmsg.Produce:
			response, err = b.discard(request)
		case err == nil && request.Key == kmsg.Fetch:
			response, err = b.fromCan(request, response)
		default:
			if embedded == nil {
				if embedded, err = b.network.DialContext(context.Background(), "tcp", b.address()); err != nil {
					return
				}
				defer embedded.Close()
			}
			if _, err = embedded.Write(frame); err == nil {
				response, err = readFrame(embedded, response)
			}
		}
		if err != nil {
			log.Printf("the broker cannot answer %s: %v", request.Call, err)
			return
		}
		if _, err := conn.Write(response); err != nil {
			return
		}
	}
}

func (b *broker) discard(request protocol.Request) ([]byte, error) {
	produce := kmsg.ProduceRequest{Version: request.Version}
	if err := produce.ReadFrom(request.Body); err != nil {
		return nil, err
	}
	response := kmsg.NewPtrProduceResponse()
	for _, topic := range produce.Topics {
		answer := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
		if topic.Topic == "" {
			topic.Topic = b.cluster.TopicIDInfo(topic.TopicID).Topic
		}
		for _, partition := range topic.Partitions {
			b.count(topic.Topic, partition.Records)
			stored := kmsg.NewProduceResponseTopicPartition()
			stored.Partition = partition.Partition
			answer.Partitions = append(answer.Partitions, stored)
		}
		response.Topics = append(response.Topics, answer)
	}
	return request.EncodeResponse(response), nil
}

func (b *broker) count(topic string, batch []byte) {
	const atCount = 57
	var records int
	if len(batch) >= atCount+4 {
		records = int(binary.BigEndian.Uint32(batch[atCount:]))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if strings.HasSuffix(topic, deadLetterSuffix) {
		b.received.deadLetters += records
		return
	}
	b.received.wireBytes += len(batch)
	b.received.records += records
	if b.seeksTags {
		b.received.tags += bytes.Count(batch, []byte("weir-violation"))
	}
}

// takeTally returns what has come since the last call.
func (b *broker) takeTally() (received tally) {
	b.mu.Lock()
	defer b.mu.Unlock()
	received, b.received = b.received, tally{}
	return received
}

func (b *broker) can(offset int64, response []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.canned[offset] = response
}

func (b *broker) fromCan(request protocol.Request, buffer []byte) ([]byte, error) {
	var fetch kmsg.FetchRequest
	if err := request.Decode(&fetch); err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	buffer = append(buffer[:0], b.canned[fetch.Topics[0].Partitions[0].FetchOffset]...)
	protocol.SetResponseID(buffer, request.CorrelationID)
	return buffer, nil
}

// readFrame reuses the buffer.
func readFrame(from io.Reader, buffer []byte) ([]byte, error) {
	frame := slices.Grow(buffer[:0], protocol.SizeLength)[:protocol.SizeLength]
	if _, err := io.ReadFull(from, frame); err != nil {
		return nil, err
	}
	size := protocol.FrameSize(frame)
	frame = slices.Grow(frame, size-len(frame))[:size]
	_, err := io.ReadFull(from, frame[protocol.SizeLength:])
	return frame, err
}
