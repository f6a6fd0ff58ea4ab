//go:build interop

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"weir/internal/kafkabed"
)

func init() {
	const title = "Kafka's producer performance tool, 1 KB of JSON"
	realKafkaRows = []row{
		{"kafka", title + ", at full speed", producerPerformance(-1)},
		{"kafka-paced", title + ", 5,000 records a second", producerPerformance(5000)},
	}
}

// performance is the tool's last line.
type performance struct{ mibPerSecond, meanMillis, p99Millis float64 }

var performanceLine = regexp.MustCompile(`\(([\d.]+) MB/sec\), ([\d.]+) ms avg latency.* (\d+) ms 99th.*\s*$`)

// producerPerformance sends JSON, since the tool reads its payloads as lines of text.
func producerPerformance(perSecond int) func(*trial) ([]figure, error) {
	return func(t *trial) ([]figure, error) {
		k, err := t.startKafka()
		if err != nil {
			return nil, err
		}
		// A JVM needs seconds to reach its speed, so a run is far longer than a slice.
		const slices, fullSpeed = 50, 50_000
		records := int(slices * t.slice.Seconds() * fullSpeed)
		if perSecond > 0 {
			records = records * perSecond / fullSpeed
		}
		to := func(address string) func() (performance, error) {
			return func() (performance, error) { return k.produce(address, max(records, 2), perSecond) }
		}
		// The broker is a JVM too.
		if _, err := to(k.direct)(); err != nil {
			return nil, err
		}
		taken, err := interleave(t.rounds, to(k.weir.address), to(k.direct))
		if err != nil {
			return nil, err
		}
		of := func(detail, unit string, pick func(performance) float64) figure {
			return figure{detail: detail, unit: unit, weir: each(taken[0], pick), beside: "direct", other: each(taken[1], pick)}
		}
		if perSecond < 0 {
			return []figure{of("", "MiB/s", func(p performance) float64 { return p.mibPerSecond })}, nil
		}
		return []figure{
			of(", mean latency", "ms", func(p performance) float64 { return p.meanMillis }),
			of(", p99 latency", "ms", func(p performance) float64 { return p.p99Millis }),
		}, nil
	}
}

// kafka is one real broker, and weir in front of it.
type kafka struct {
	*bed
	cluster  *kafkabed.Cluster
	direct   string
	weir     *server
	payloads string
}

func (t *trial) startKafka() (k *kafka, err error) {
	if os.Getenv(kafkabed.Kafka4) == "" {
		return nil, errors.New("there is no Kafka; put e2e/with-tools before the command")
	}
	// The test bed's JVMs start quickly and stay small. These must be fast.
	if err := os.Setenv("_JAVA_OPTIONS", "-XX:TieredStopAtLevel=4 -Xmx1g"); err != nil {
		return nil, err
	}
	k = &kafka{payloads: filepath.Join(t.dir, "payloads")}
	if k.bed, err = t.newBed(work{shape: jsonFormat.orders(1)}); err != nil {
		return nil, err
	}
	k.cluster, err = kafkabed.StartCluster(context.Background(), kafkabed.Options{
		ClassPathVariable: kafkabed.Kafka4, Brokers: 1, Dir: filepath.Join(t.dir, "kafka"),
		Properties: []string{"log.index.size.max.bytes=10485760", "log.segment.bytes=268435456", "log.retention.bytes=268435456",
			"log.retention.check.interval.ms=5000", "log.segment.delete.delay.ms=0"},
	})
	if err != nil {
		return nil, err
	}
	t.cleanup(func() error { k.cluster.Close(); return nil })
	k.direct = k.cluster.Bootstrap(kafkabed.Direct)
	_, err = k.cluster.CreateTopic(context.Background(), topicName(0), []int32{0})
	if err := errors.Join(err, k.writePayloads(), k.configure(k.direct)); err != nil {
		return nil, err
	}
	if k.weir, err = t.serve(t.weir, true, k.configFile()); err != nil {
		return nil, err
	}
	c, err := k.connect(k.weir.address)
	if err != nil {
		return nil, err
	}
	planted := k.exchange(true)
	response, err := c.ask(planted)
	if err != nil {
		return nil, err
	}
	return k, k.wasRejected(planted, response)
}

func (k *kafka) writePayloads() error {
	var lines [][]byte
	for seed := range uint64(2000) {
		lines = append(lines, k.record(k.shape.payload(seed)).Value)
	}
	return os.WriteFile(k.payloads, bytes.Join(lines, []byte("\n")), 0o600)
}

// produce runs the tool with the producer's defaults and 64 KiB batches, and checks that the log grew by every record.
func (k *kafka) produce(address string, records, perSecond int) (p performance, err error) {
	before, err := k.endOffset()
	if err != nil {
		return p, err
	}
	cmd := kafkabed.Java(context.Background(), kafkabed.Kafka4, "org.apache.kafka.tools.ProducerPerformance",
		"--bootstrap-server", address, "--topic", topicName(0), "--payload-file", k.payloads,
		"--num-records", strconv.Itoa(records), "--warmup-records", strconv.Itoa(records/2), "--throughput", strconv.Itoa(perSecond),
		"--command-property", "batch.size="+strconv.Itoa(usualBatch))
	var results, complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = &results, &complaints
	err = kafkabed.Run(cmd)
	after, errAfter := k.endOffset()
	line := performanceLine.FindSubmatch(results.Bytes())
	if err = errors.Join(err, errAfter); err != nil || line == nil || after-before != int64(records) {
		return p, errors.Join(err, fmt.Errorf("%d of %d records were stored; the tool said:\n%.2000s\n%.2000s", after-before, records, &results, &complaints))
	}
	_, err = fmt.Sscan(string(bytes.Join(line[1:], []byte(" "))), &p.mibPerSecond, &p.meanMillis, &p.p99Millis)
	return p, err
}

func (k *kafka) endOffset() (int64, error) {
	ends, err := k.cluster.Admin.ListEndOffsets(context.Background(), topicName(0))
	end, _ := ends.Lookup(topicName(0), 0)
	return end.Offset, errors.Join(err, end.Err)
}
