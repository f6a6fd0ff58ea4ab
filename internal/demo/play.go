package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/internal/specimen"
	"weir/policy"
)

type scene struct {
	title string
	value []byte
}

func (s *Stage) framed(order specimen.Order) []byte { return specimen.Framed(s.orderID, order.Avro()) }

func (s *Stage) scenes() []scene {
	badID, badText := specimen.NewOrder(3, 2), specimen.NewOrder(4, 3)
	badID.ID = "order-17"
	badText.Lines[2].Title = "caf\xe9 table"
	whole := s.framed(specimen.NewOrder(5, 2))
	return []scene{
		{"a good order", s.framed(specimen.NewOrder(1, 2))},
		{"JSON in place of Avro", []byte(`{"id": 17, "amount": "12.50"}`)},
		{"an ID that nobody registered", specimen.Framed(4711, specimen.NewOrder(2, 1).Avro())},
		{"a refund, sent to orders", specimen.Framed(s.refundID, []byte{0x54})},
		{"an order ID that is no UUID", s.framed(badID)},
		{"a title in Latin-1", s.framed(badText)},
		{"an order cut in half", whole[:len(whole)/2]},
		{"another good order", s.framed(specimen.NewOrder(6, 4))},
	}
}

// Play sends each record through weir with an ordinary client, and prints its fate.
func (s *Stage) Play(ctx context.Context, out io.Writer, weir string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	producer, err := kgo.NewClient(kgo.SeedBrokers(weir), kgo.ProducerLinger(0))
	if err != nil {
		return err
	}
	defer producer.Close()

	fmt.Fprintf(out, "weir is on %s, in front of %d embedded brokers and a schema registry.\n\n", weir, brokers)
	fmt.Fprintf(out, "An ordinary client sends to %q, whose subject holds an Avro schema:\n\n", enforcedTopic)
	scenes := s.scenes()
	for _, scene := range scenes {
		record, err := producer.ProduceSync(ctx, &kgo.Record{Topic: enforcedTopic, Value: scene.value}).First()
		switch {
		case err == nil:
			fmt.Fprintf(out, "  stored    %s, at offset %d\n", scene.title, record.Offset)
		case errors.Is(err, kerr.InvalidRecord):
			fmt.Fprintf(out, "  REJECTED  %s\n            %s\n", scene.title, s.Events.lastReason())
		default:
			return fmt.Errorf("sending %s: %w", scene.title, err)
		}
	}
	stored := s.cluster.PartitionInfo(enforcedTopic, 0).HighWatermark
	fmt.Fprintf(out, "\nThe broker holds %d of those %d records.\n\n", stored, len(scenes))
	return s.playTagging(ctx, out, producer, scenes[4])
}

func (s *Stage) playTagging(ctx context.Context, out io.Writer, client *kgo.Client, bad scene) error {
	if err := client.ProduceSync(ctx, &kgo.Record{Topic: taggedTopic, Value: bad.value}).FirstErr(); err != nil {
		return fmt.Errorf("sending %s: %w", bad.title, err)
	}
	fmt.Fprintf(out, "%q has on_violation: tag, so it stores a bad record, and a consumer sees why:\n\n", taggedTopic)
	client.AddConsumeTopics(taggedTopic)
	fetches := client.PollRecords(ctx, 1)
	for record := range fetches.RecordsAll() {
		for _, header := range record.Headers {
			if header.Key == policy.ViolationHeader {
				fmt.Fprintf(out, "  tagged    %s\n            %s: %s\n", bad.title, header.Key, header.Value)
			}
		}
	}
	return fetches.Err()
}
