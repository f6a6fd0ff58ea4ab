package deadletter

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/cluster"
	"weir/protocol/records"
)

const (
	// Small letters share batches that fit any dead-letter topic. A large one goes alone, compressed.
	smallLetter, smallBatch = 256 << 10, 512 << 10
	maxBuffered             = 4 << 20
	// A write goes on this long, however soon its producer stops waiting.
	writeTimeout = 10 * time.Second
	// A producer that gives up sooner than this says nothing of the topic.
	suspectAfter = 3 * time.Second
	// largestRecord is the most that the client library sends at once.
	largestRecord = 1<<30 - 1<<20
)

// Writer writes dead letters with weir's own account. Goroutines share it, and it connects on first use.
type Writer struct {
	cluster *cluster.Cluster

	connect      sync.Once
	small, large *kgo.Client
	failure      error
	topics       topics
}

// NewWriter returns a writer to the cluster.
func NewWriter(c *cluster.Cluster) *Writer { return &Writer{cluster: c} }

func (w *Writer) ready() error {
	w.connect.Do(func() {
		// Without idempotence a write can be given up on, and a letter that comes twice has one ID.
		common := []kgo.Opt{
			kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ProducerLinger(0),
			kgo.RecordPartitioner(bySourcePartition), kgo.MetadataMinAge(100 * time.Millisecond), kgo.UnknownTopicRetries(20),
		}
		w.small, w.failure = w.cluster.NewClient(append(common,
			kgo.ProducerBatchMaxBytes(smallBatch), kgo.MaxBufferedBytes(maxBuffered), kgo.ProducerBatchCompression(kgo.NoCompression()))...)
		if w.failure == nil {
			w.topics.admin = kadm.NewClient(w.small)
			w.large, w.failure = w.cluster.NewClient(append(common, append(anySize(), kgo.MaxBufferedRecords(1))...)...)
		}
	})
	return w.failure
}

// anySize lets a client send whatever the broker takes. Every consumer reads gzip.
func anySize() []kgo.Opt {
	return []kgo.Opt{
		kgo.ProducerBatchMaxBytes(largestRecord), kgo.BrokerMaxWriteBytes(1 << 30), kgo.ProducerBatchCompression(kgo.GzipCompression().WithLevel(gzip.BestSpeed)),
	}
}

// bySourcePartition keeps one partition's letters in order.
var bySourcePartition = kgo.BasicConsistentPartitioner(func(string) func(*kgo.Record, int) int {
	return func(record *kgo.Record, partitions int) int { return int(uint32(record.Partition)) % partitions }
})

// Close gives up on what is not yet written.
func (w *Writer) Close() {
	w.connect.Do(func() { w.failure = kgo.ErrClientClosed })
	for _, client := range []*kgo.Client{w.small, w.large} {
		if client != nil {
			client.Close()
		}
	}
}

// Compacted reports whether a source topic is.
func (w *Writer) Compacted(ctx context.Context, topic string) (bool, error) {
	if err := w.ready(); err != nil {
		return false, err
	}
	settings, err := w.topics.describe(ctx, topic)
	return compacted(settings), err
}

// Delivery is the letters of one batch on their way.
type Delivery struct {
	writer  *Writer
	ctx     context.Context
	topic   string
	origin  Origin
	batch   records.Batch // without its bytes
	refused bool
	id      string
	began   time.Time

	mu      sync.Mutex
	pending int
	err     error
	settled chan struct{}
}

// Begin creates the dead-letter topic if it is missing. Refused says that the producer will be told that the batch failed.
func (w *Writer) Begin(ctx context.Context, topic string, origin Origin, batch records.Batch, refused bool) (*Delivery, error) {
	if err := w.ready(); err != nil {
		return nil, err
	}
	batch.Raw = nil
	d, err := w.deliveryTo(ctx, topic, origin.Topic)
	d.origin, d.batch, d.refused, d.id = origin, batch, refused, rand.Text()
	return d, err
}

func (w *Writer) deliveryTo(ctx context.Context, topic, source string) (*Delivery, error) {
	err := w.topics.ensure(ctx, topic, source)
	return &Delivery{writer: w, ctx: ctx, topic: topic, began: time.Now(), pending: 1, settled: make(chan struct{})}, err
}

// Add sends a copy of the record, with its violation's report. It waits while too many are on their way.
func (d *Delivery) Add(record *records.Record, report []byte) {
	d.send(d.seal(record, report))
}

// send lets only the wait for room end with the delivery. Once a buffered record's
// context has ended, the client fails everyone's records for that partition.
func (d *Delivery) send(record *kgo.Record) {
	d.mu.Lock()
	d.pending++
	d.mu.Unlock()
	if err := d.ctx.Err(); err != nil {
		d.done(err)
		return
	}
	client := d.writer.small
	if sizeOf(record) > smallLetter {
		client = d.writer.large
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(d.ctx), writeTimeout)
	defer context.AfterFunc(d.ctx, cancel)()
	client.Produce(ctx, record, func(_ *kgo.Record, err error) {
		cancel()
		d.done(err)
	})
}

func sizeOf(record *kgo.Record) int {
	const lengths = 10
	size := len(record.Key) + len(record.Value) + 2*lengths
	for _, header := range record.Headers {
		size += len(header.Key) + len(header.Value) + lengths
	}
	return size
}

func (d *Delivery) done(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.err == nil {
		d.err = err
	}
	if d.pending--; d.pending == 0 {
		close(d.settled)
	}
}

// Wait returns nil once a broker has acknowledged every letter. It comes once, after the last Add.
func (d *Delivery) Wait() (err error) {
	d.done(nil)
	select {
	case <-d.settled:
	case <-d.ctx.Done():
	}
	// The caller may come late, and find both. The broker's answer is then what counts.
	select {
	case <-d.settled:
		err = d.err
	default:
		err = d.ctx.Err()
	}
	if err == nil {
		return nil
	}
	if hasty := d.ctx.Err() != nil && time.Since(d.began) < suspectAfter; !hasty {
		d.writer.startOver(d.topic, err)
	}
	return fmt.Errorf("cannot write to %s: %w", d.topic, err)
}

// startOver allows for a topic that has been deleted.
func (w *Writer) startOver(topic string, cause error) {
	w.topics.forget(topic)
	if errors.Is(cause, kerr.UnknownTopicID) || errors.Is(cause, kerr.UnknownTopicOrPartition) || errors.Is(cause, context.DeadlineExceeded) {
		w.small.PurgeTopicsFromClient(topic)
		w.large.PurgeTopicsFromClient(topic)
	}
}

// Hopeless reports whether an error of Wait is the letters' own fault, so that no retry can help.
func Hopeless(err error) bool {
	return errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) || errors.Is(err, kerr.InvalidTimestamp)
}

// Void notes that the producer is told of a failure after all, so that a replay leaves the letters out.
func (d *Delivery) Void(ctx context.Context) error {
	if d.refused {
		return nil
	}
	note, err := d.writer.deliveryTo(ctx, ledgerOf(d.topic), d.origin.Topic)
	if err != nil {
		return err
	}
	note.send(entry{Failed: d.id}.record(note.topic))
	return note.Wait()
}
