package main

import (
	"context"
	goflag "flag"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func init() {
	scriptCommands["produce"] = scriptProduce
	scriptCommands["consume"] = scriptConsume
}

// scriptProduce sends each file as one record's value, in a batch of its own.
func scriptProduce(ts *testscript.TestScript, neg bool, args []string) {
	var template kgo.Record
	flags := goflag.NewFlagSet("produce", goflag.ContinueOnError)
	flags.Func("key", "", func(key string) error {
		template.Key = []byte(key)
		return nil
	})
	flags.Func("header", "", func(header string) error {
		name, value, _ := strings.Cut(header, "=")
		template.Headers = append(template.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
		return nil
	})
	partition, idempotent := flags.Int("partition", 0, ""), flags.Bool("idempotent", false, "")
	args = scriptArgs(ts, flags, args, 3, "produce [-key K] [-header NAME=VALUE]... [-partition N] [-idempotent] ADDRESS TOPIC FILE...")

	options := []kgo.Opt{kgo.SeedBrokers(args[0]), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0)}
	if !*idempotent {
		options = append(options, kgo.DisableIdempotentWrite())
	}
	client, err := kgo.NewClient(options...)
	ts.Check(err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), scriptPatience)
	defer cancel()
	for _, file := range args[2:] {
		record := template
		record.Topic, record.Partition, record.Value = args[1], int32(*partition), []byte(ts.ReadFile(file))
		scriptOutcome(ts, neg, client.ProduceSync(ctx, &record).FirstErr())
	}
}

// scriptConsume prints a topic up to its last record, as lines like: 0@3 key="k" value="v" name=value.
func scriptConsume(ts *testscript.TestScript, _ bool, args []string) {
	args = scriptArgs(ts, nil, args, 2, "consume ADDRESS TOPIC")
	out := ts.Stdout()
	client, err := kgo.NewClient(kgo.SeedBrokers(args[0]), kgo.ConsumeTopics(args[1]), kgo.KeepControlRecords())
	ts.Check(err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), scriptPatience)
	defer cancel()
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, args[1])
	ts.Check(err)
	ts.Check(ends.Error())
	unread := map[int32]int64{}
	for partition, end := range ends[args[1]] {
		if end.Offset > 0 {
			unread[partition] = end.Offset
		}
	}
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		ts.Check(fetches.Err())
		for record := range fetches.RecordsAll() {
			if record.Offset+1 >= unread[record.Partition] {
				delete(unread, record.Partition)
			}
			if record.Attrs.IsControl() {
				continue
			}
			fmt.Fprintf(out, "%d@%d key=%q value=%q", record.Partition, record.Offset, record.Key, record.Value)
			for _, header := range record.Headers {
				fmt.Fprintf(out, " %s=%s", header.Key, header.Value)
			}
			fmt.Fprintln(out)
		}
	}
}
