//go:build interop

package drivers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"weir/internal/kafkabed"
)

// Kcat drives the kcat command. Its delivery reports name no record and come in order only within
// a partition, so a Send runs it once for each partition. It ends a transaction by committing.
type Kcat struct{}

// No specimen holds these.
const (
	fieldEnd  = "<end-of-field>"
	recordEnd = "<end-of-record>"
)

var (
	kcatVersion = regexp.MustCompile(`Version (\S+) .*librdkafka (\S+)`)
	kcatReport  = regexp.MustCompile(`(?m)^% (?:Message delivered to partition \d+ \(offset (-?\d+)\).*|(Delivery failed for message: .*))$`)
)

func runKcat(ctx context.Context, stdin []byte, args ...string) (stdout, stderr string, err error) {
	var out, errs strings.Builder
	cmd := exec.CommandContext(ctx, "kcat", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), &out, &errs
	if err = kafkabed.Run(cmd); err != nil {
		err = fmt.Errorf("kcat: %w: %s", err, errs.String())
	}
	return out.String(), errs.String(), err
}

// Version implements Driver.
func (Kcat) Version(ctx context.Context) (string, error) {
	banner, _, err := runKcat(ctx, nil, "-V")
	if match := kcatVersion.FindStringSubmatch(banner); match != nil {
		return match[1] + ", librdkafka " + match[2], nil
	}
	return "", errors.Join(err, fmt.Errorf("no version in %q", banner))
}

func kcatArgs(settings Settings, properties ...string) []string {
	properties = append(properties, "client.id="+settings.ClientID, "security.protocol="+settings.protocol())
	if files := settings.TLS; files != nil {
		properties = append(properties, "ssl.ca.location="+files.Authority)
		if files.Identity != "" {
			properties = append(properties, "ssl.certificate.location="+files.Identity, "ssl.key.location="+files.Identity)
		}
	}
	if account := settings.SASL; account != nil {
		properties = append(properties,
			"sasl.mechanism="+account.Mechanism, "sasl.username="+account.User, "sasl.password="+account.Password)
	}
	if settings.Release != "" {
		properties = append(properties, "api.version.request=false", "broker.version.fallback="+settings.Release)
	}
	for name, value := range settings.Properties {
		properties = append(properties, name+"="+value)
	}
	args := []string{"-b", settings.Bootstrap, "-m", "60"}
	for _, property := range properties {
		args = append(args, "-X", property)
	}
	return args
}

// Open implements Driver.
func (Kcat) Open(_ context.Context, settings Settings) (Producer, error) {
	properties := []string{fmt.Sprint("enable.idempotence=", settings.Idempotent), "linger.ms=50"}
	if settings.Codec != "" {
		properties = append(properties, "compression.codec="+settings.Codec)
	}
	if settings.NoAcks {
		properties = append(properties, "acks=0")
	}
	if settings.TransactionalID != "" {
		properties = append(properties, "transactional.id="+settings.TransactionalID)
	}
	if settings.Pipelined {
		properties = append(properties, fmt.Sprint("batch.num.messages=", smallBatchRecords))
	}
	return kcatProducer(kcatArgs(settings, properties...)), nil
}

type kcatProducer []string

func (args kcatProducer) Send(ctx context.Context, topic string, records []Record, ending Ending) (Outcome, error) {
	partitions := map[int32][]int{}
	for i, record := range records {
		partitions[record.Partition] = append(partitions[record.Partition], i)
	}
	if ending == Abort || ending == Commit && len(partitions) > 1 {
		return Outcome{}, errors.New("kcat's driver can only commit, and to one partition")
	}
	outcome := Outcome{Results: make([]Result, len(records))}
	for partition, indexes := range partitions {
		var input []byte
		for _, i := range indexes {
			input = fmt.Append(input, records[i].Key, fieldEnd, string(records[i].Value), recordEnd)
		}
		_, log, err := runKcat(ctx, input, append([]string{
			"-P", "-vvv", "-t", topic, "-p", fmt.Sprint(partition), "-K", fieldEnd, "-D", recordEnd,
		}, args...)...)
		reports := kcatReport.FindAllStringSubmatch(log, -1)
		if len(reports) != len(indexes) {
			return Outcome{}, errors.Join(fmt.Errorf("%d reports on %d records", len(reports), len(indexes)), err)
		}
		for n, i := range indexes {
			offset, _ := strconv.ParseInt(reports[n][1], 10, 64) // a failure has none
			outcome.Results[i] = Result{Offset: offset, Error: reports[n][2]}
		}
		outcome.Committed = ending == Commit && err == nil
	}
	return outcome, nil
}

func (kcatProducer) Close(context.Context) error { return nil }

// Consume implements Driver.
func (Kcat) Consume(ctx context.Context, settings Settings, topic string, count int) ([]Record, error) {
	output, _, err := runKcat(ctx, nil, append(kcatArgs(settings, "auto.offset.reset=earliest"),
		"-G", settings.Group, "-c", fmt.Sprint(count), "-f", "%p"+fieldEnd+"%k"+fieldEnd+"%s"+recordEnd, topic)...)
	var records []Record
	for line := range strings.SplitSeq(output, recordEnd) {
		if fields := strings.Split(line, fieldEnd); len(fields) == 3 {
			partition, badNumber := strconv.ParseInt(fields[0], 10, 32)
			err = errors.Join(err, badNumber)
			records = append(records, Record{Partition: int32(partition), Key: fields[1], Value: []byte(fields[2])})
		}
	}
	return records, err
}
