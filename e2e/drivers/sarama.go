//go:build interop

package drivers

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/sasl"

	"weir/internal/certtest"
)

// Sarama drives IBM's sarama, in this process.
type Sarama struct{}

// Version implements Driver.
func (Sarama) Version(ctx context.Context) (string, error) {
	return moduleVersion(ctx, "github.com/IBM/sarama")
}

func saramaConfig(settings Settings) (*sarama.Config, error) {
	config := sarama.NewConfig()
	config.ClientID, config.Version = settings.ClientID, sarama.MaxVersion
	config.Metadata.Full = false
	if account := settings.SASL; account != nil {
		config.Net.SASL.Enable, config.Net.SASL.Mechanism = true, sarama.SASLMechanism(account.Mechanism)
		config.Net.SASL.User, config.Net.SASL.Password = account.User, account.Password
		config.Net.SASL.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient {
			return &saramaSCRAM{mechanism: account.franzMechanism()}
		}
	}
	if settings.TLS != nil {
		config.Net.TLS.Enable, config.Net.TLS.Config = true, certtest.Peer(settings.TLS.Authority, settings.TLS.Identity)
	}
	var err error
	if settings.Release != "" {
		config.Version, err = sarama.ParseKafkaVersion(settings.Release + ".0")
	}
	return config, err
}

// Open implements Driver.
func (Sarama) Open(_ context.Context, settings Settings) (Producer, error) {
	config, err := saramaConfig(settings)
	if err != nil {
		return nil, err
	}
	producer := &config.Producer
	producer.Partitioner, producer.RequiredAcks = sarama.NewManualPartitioner, sarama.WaitForAll
	producer.Return.Successes = true
	producer.Retry.Max, producer.Transaction.Retry.Max = 100, 200 // the default of 3 runs out on a busy machine
	producer.Flush.Frequency = 100 * time.Millisecond
	if settings.Codec != "" {
		if err := producer.Compression.UnmarshalText([]byte(settings.Codec)); err != nil {
			return nil, err
		}
	}
	if settings.NoAcks {
		producer.RequiredAcks = sarama.NoResponse
	}
	if settings.Idempotent {
		producer.Idempotent, producer.Transaction.ID, config.Net.MaxOpenRequests = true, settings.TransactionalID, 1
	}
	if settings.Pipelined {
		producer.Flush.Messages, producer.Flush.MaxMessages = smallBatchRecords, smallBatchRecords
	}
	async, err := sarama.NewAsyncProducer([]string{settings.Bootstrap}, config)
	return saramaProducer{async}, err
}

type saramaProducer struct{ async sarama.AsyncProducer }

func (p saramaProducer) Send(ctx context.Context, topic string, records []Record, ending Ending) (Outcome, error) {
	if ending != NoTransaction {
		if err := p.async.BeginTxn(); err != nil {
			return Outcome{}, err
		}
	}
	outcome := Outcome{Results: make([]Result, len(records))}
	for sent, told := 0, 0; told < len(records); {
		var input chan<- *sarama.ProducerMessage
		var next *sarama.ProducerMessage
		if sent < len(records) {
			record := records[sent]
			input, next = p.async.Input(), &sarama.ProducerMessage{
				Topic: topic, Partition: record.Partition, Metadata: sent,
				Key: sarama.StringEncoder(record.Key), Value: sarama.ByteEncoder(record.Value),
			}
		}
		select {
		case input <- next:
			sent++
		case message := <-p.async.Successes():
			outcome.Results[message.Metadata.(int)] = resultOf(message.Offset, nil)
			told++
		case failure := <-p.async.Errors():
			outcome.Results[failure.Msg.Metadata.(int)] = resultOf(0, failure.Err)
			told++
		case <-ctx.Done():
			return Outcome{}, ctx.Err()
		}
	}
	outcome.end(ending, p.async.CommitTxn, p.async.AbortTxn)
	return outcome, nil
}

func (p saramaProducer) Close(ctx context.Context) error {
	closed := make(chan error, 1)
	go func() { closed <- p.async.Close() }()
	select {
	case err := <-closed:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Consume implements Driver.
func (Sarama) Consume(ctx context.Context, settings Settings, topic string, count int) ([]Record, error) {
	config, err := saramaConfig(settings)
	if err != nil {
		return nil, err
	}
	config.Consumer.Offsets.Initial, config.Consumer.IsolationLevel = sarama.OffsetOldest, sarama.ReadCommitted
	config.Consumer.Group.Session.Timeout = time.Minute
	group, err := sarama.NewConsumerGroup([]string{settings.Bootstrap}, settings.Group, config)
	if err != nil {
		return nil, err
	}
	session, enough := context.WithCancel(ctx)
	defer enough()
	member := &saramaMember{count: count, enough: enough}
	for err == nil && session.Err() == nil {
		err = group.Consume(session, []string{topic}, member)
	}
	return member.records, errors.Join(err, ctx.Err(), group.Close())
}

type saramaMember struct {
	count   int
	enough  func()
	mutex   sync.Mutex
	records []Record
}

func (*saramaMember) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*saramaMember) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (m *saramaMember) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		session.MarkMessage(message, "")
		m.mutex.Lock()
		m.records = append(m.records, Record{Partition: message.Partition, Key: string(message.Key), Value: message.Value})
		if len(m.records) == m.count {
			m.enough()
		}
		m.mutex.Unlock()
	}
	return nil
}

// saramaSCRAM lends sarama, which brings no SCRAM arithmetic, that of franz-go.
type saramaSCRAM struct {
	mechanism sasl.Mechanism
	session   sasl.Session
	done      bool
}

func (*saramaSCRAM) Begin(_, _, _ string) error { return nil }
func (s *saramaSCRAM) Done() bool               { return s.done }

func (s *saramaSCRAM) Step(challenge string) (string, error) {
	var response []byte
	var err error
	if s.session == nil {
		s.session, response, err = s.mechanism.Authenticate(context.Background(), "")
	} else {
		s.done, response, err = s.session.Challenge([]byte(challenge))
	}
	return string(response), err
}
