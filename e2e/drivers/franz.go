//go:build interop

package drivers

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"weir/internal/certtest"
)

// Franz drives franz-go, in this process.
type Franz struct{}

// Version implements Driver.
func (Franz) Version(ctx context.Context) (string, error) {
	return moduleVersion(ctx, "github.com/twmb/franz-go")
}

func moduleVersion(ctx context.Context, module string) (string, error) {
	version, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Version}}", module).Output()
	return strings.TrimPrefix(strings.TrimSpace(string(version)), "v"), err
}

func (s SASL) franzMechanism() sasl.Mechanism {
	switch s.Mechanism {
	case "SCRAM-SHA-256":
		return scram.Auth{User: s.User, Pass: s.Password}.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		return scram.Auth{User: s.User, Pass: s.Password}.AsSha512Mechanism()
	default:
		return plain.Auth{User: s.User, Pass: s.Password}.AsMechanism()
	}
}

func franzClient(ctx context.Context, settings Settings, options ...kgo.Opt) (*kgo.Client, error) {
	options = append(options, kgo.SeedBrokers(settings.Bootstrap), kgo.ClientID(settings.ClientID),
		kgo.MetadataMinAge(250*time.Millisecond), kgo.RequestTimeoutOverhead(time.Minute))
	if settings.SASL != nil {
		options = append(options, kgo.SASL(settings.SASL.franzMechanism()))
	}
	if settings.TLS != nil {
		options = append(options, kgo.DialTLSConfig(certtest.Peer(settings.TLS.Authority, settings.TLS.Identity)))
	}
	if settings.Release != "" {
		versions := kversion.FromString(settings.Release)
		if versions == nil {
			return nil, fmt.Errorf("franz-go knows no release %s", settings.Release)
		}
		options = append(options, kgo.MaxVersions(versions))
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, err
	}
	if err := client.Ping(ctx); err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

// Open implements Driver.
func (Franz) Open(ctx context.Context, settings Settings) (Producer, error) {
	codec := map[string]kgo.CompressionCodec{
		"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}[settings.Codec]
	options := []kgo.Opt{kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ManualFlushing(), kgo.ProducerBatchCompression(codec)}
	if settings.NoAcks {
		options = append(options, kgo.RequiredAcks(kgo.NoAck()))
	}
	if !settings.Idempotent {
		options = append(options, kgo.DisableIdempotentWrite())
	}
	if settings.TransactionalID != "" {
		options = append(options, kgo.TransactionalID(settings.TransactionalID))
	}
	if settings.Pipelined {
		options = append(options, kgo.ProducerBatchMaxBytes(smallBatchBytes))
		if !settings.Idempotent {
			options = append(options, kgo.MaxProduceRequestsInflightPerBroker(5))
		}
	}
	client, err := franzClient(ctx, settings, options...)
	return franzProducer{client}, err
}

type franzProducer struct{ client *kgo.Client }

func (p franzProducer) Send(ctx context.Context, topic string, records []Record, ending Ending) (Outcome, error) {
	if ending != NoTransaction {
		if err := p.client.BeginTransaction(); err != nil {
			return Outcome{}, err
		}
	}
	outcome := Outcome{Results: make([]Result, len(records))}
	var told sync.WaitGroup
	told.Add(len(records))
	for i, record := range records {
		p.client.Produce(ctx, &kgo.Record{Topic: topic, Partition: record.Partition, Key: []byte(record.Key), Value: record.Value},
			func(sent *kgo.Record, err error) {
				outcome.Results[i] = resultOf(sent.Offset, err)
				told.Done()
			})
	}
	if err := p.client.Flush(ctx); err != nil {
		return Outcome{}, err
	}
	told.Wait()
	outcome.end(ending,
		func() error { return p.client.EndTransaction(ctx, kgo.TryCommit) },
		func() error { return p.client.EndTransaction(ctx, kgo.TryAbort) })
	return outcome, nil
}

func (p franzProducer) Close(context.Context) error {
	p.client.Close()
	return nil
}

// Consume implements Driver.
func (Franz) Consume(ctx context.Context, settings Settings, topic string, count int) ([]Record, error) {
	options := []kgo.Opt{kgo.ConsumeTopics(topic), kgo.FetchMaxWait(500 * time.Millisecond)}
	if settings.GroupType == Share {
		options = append(options, kgo.ShareGroup(settings.Group))
	} else {
		options = append(options, kgo.ConsumerGroup(settings.Group), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	if settings.GroupType == Consumer {
		options = append(options, kgo.ServerSideBalancer())
	}
	client, err := franzClient(ctx, settings, options...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	var records []Record
	for len(records) < count {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return records, err
		}
		for record := range fetches.RecordsAll() {
			records = append(records, Record{Partition: record.Partition, Key: string(record.Key), Value: record.Value})
		}
	}
	if settings.GroupType == Share {
		client.MarkAcks(kgo.AckAccept)
		return records, client.FlushAcks(ctx)
	}
	return records, client.CommitUncommittedOffsets(ctx)
}
