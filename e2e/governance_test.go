//go:build interop

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

// By default, Kafka keeps records for 604,800,000 ms, in one partition.
const governance = `
  - {match: "short.*", settings: {partitions: {max: 3}, configs: {retention.ms: {max: 1000000}, cleanup.policy: {one_of: [delete]}}}}
  - {match: "long.*", settings: {configs: {retention.ms: {max: 604800000}}}}
  - {match: "wide.*", settings: {partitions: {min: 2}}}
  - {match: "*", deny: true}
topic_names: '[a-z]+\.[A-Za-z0-9-]+'
`

func wantPolicyViolation(t *testing.T, err error, message, reason string) {
	t.Helper()
	if !errors.Is(err, kerr.PolicyViolation) || !strings.Contains(message, reason) {
		t.Errorf("got %v (%s), want %q", err, message, reason)
	}
}

func TestGovernanceHoldsAgainstEveryWayToChangeATopic(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, newGateway(t, gatewayOptions{more: governance}), "long", spread(1))
	admin, name := kadm.NewClient(franzAt(t, tr.settings())), uniqueName(t)
	for prefix, reason := range map[string]string{
		"short.":  `retention.ms must be at most 1000000, not "604800000", the broker's default`,
		"wide.":   `partitions must be at least 2, not "1", the broker's default`,
		"long.a.": "the name does not match",
		"other.":  "the policy denies this topic",
	} {
		created, err := admin.CreateTopic(bounded(t), -1, -1, nil, prefix+name)
		wantPolicyViolation(t, err, created.ErrMessage, reason)
	}
	short := "short." + name
	_, err := admin.CreateTopic(bounded(t), -1, -1, map[string]*string{"retention.ms": new("999999")}, short)
	must(t, err)
	tr.awaitSetting(short, "retention.ms", "999999")

	grown, err := admin.UpdatePartitions(bounded(t), 4, short)
	must(t, err)
	wantPolicyViolation(t, grown[short].Err, grown[short].ErrMessage, "partitions must be at most 3")
	for reason, change := range map[string]kadm.AlterConfig{
		`not "-1"`:             {Op: kadm.SetConfig, Name: "retention.ms", Value: new("-1")},
		"the broker's default": {Op: kadm.DeleteConfig, Name: "retention.ms"},
		`not "delete,compact"`: {Op: kadm.AppendConfig, Name: "cleanup.policy", Value: new("compact")},
	} {
		altered, err := admin.AlterTopicConfigs(bounded(t), []kadm.AlterConfig{change}, short)
		must(t, err)
		wantPolicyViolation(t, altered[0].Err, altered[0].ErrMessage, reason)
	}
	// Replacing all settings sends retention.ms back to a default that only one of the two contracts allows.
	replaced, err := admin.AlterTopicConfigsState(bounded(t), []kadm.AlterConfig{{Name: "segment.ms", Value: new("99999999")}}, short, tr.topic)
	must(t, err)
	for _, response := range replaced {
		if response.Name == short {
			wantPolicyViolation(t, response.Err, response.ErrMessage, "the broker's default")
		} else {
			must(t, response.Err)
		}
	}
	tr.awaitSetting(tr.topic, "segment.ms", "99999999")
	tr.awaitSetting(short, "retention.ms", "999999")

	output, err := kafkabed.Java(bounded(t), kafkabed.Kafka4, "org.apache.kafka.tools.TopicCommand",
		"--bootstrap-server", tr.gateway.bootstrap, "--create", "--topic", "wide."+name).CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) || !strings.Contains(string(output), "PolicyViolationException: weir refused wide.") {
		t.Errorf("Kafka's own tool: %v\n%s", err, output)
	}
	tr.gateway.awaitText(t, ".events", `"api":"CreateTopics","detail":"retention.ms=999999","result":"success"`)

	// What was made around weir is listed.
	_, err = tr.gateway.cluster.CreateTopic(bounded(t), "wide."+name, []int32{0})
	must(t, err)
	if output, err := tr.gateway.command(t, "check", "--live"); err == nil || !strings.Contains(output, "wide."+name+": partitions must be at least 2") {
		t.Errorf("weir check --live: %v\n%s", err, output)
	}
}

func TestGovernanceHoldsAgainstAutoCreation(t *testing.T) {
	t.Parallel()
	g, name := newGatewayTo(t, kafka3(t), gatewayOptions{more: governance}), uniqueName(t)
	for _, prefix := range []string{"short.", "other.", "long.a.", "long."} {
		request := &kmsg.MetadataRequest{AllowAutoTopicCreation: true, Topics: []kmsg.MetadataRequestTopic{{Topic: new(prefix + name)}}}
		code := askAt[*kmsg.MetadataResponse](t, g.bootstrap, name, request).Topics[0].ErrorCode
		if (code == kerr.PolicyViolation.Code) != (prefix != "long.") {
			t.Errorf("%s: got error %d", prefix, code)
		}
	}
	await(t, func(ctx context.Context) error {
		topics, err := g.cluster.Admin.ListTopics(ctx)
		if topics.Has("short."+name) || topics.Has("other."+name) || topics.Has("long.a."+name) || !topics.Has("long."+name) {
			return errors.Join(err, fmt.Errorf("the topics are %q", topics.Names()))
		}
		return nil
	})
}

func TestEachClientsOwnPartitionerPassesAndNoOther(t *testing.T) {
	t.Parallel()
	for prefix, partitioner := range map[string]string{"murmur2": "murmur2_random", "crc32": "consistent_random"} {
		tr := newTrial(t, contractGateway(t), prefix, spread(3))
		settings := tr.settings()
		settings.Idempotent, settings.Properties = true, map[string]string{"partitioner": partitioner}
		records := tr.orders(1, strings.Repeat(".", 12))
		for i := range records {
			records[i].Partition = -1 // librdkafka chooses
		}
		tr.open(confluent, settings).deliver(records, drivers.NoTransaction)

		stored := tr.stored()[0]
		client := franzAt(t, tr.settings(), kgo.RecordPartitioner(kgo.ManualPartitioner()))
		misplaced := &kgo.Record{Topic: tr.topic, Partition: (stored.Partition + 1) % 3, Key: stored.Key, Value: stored.Value}
		if err := client.ProduceSync(bounded(t), misplaced).FirstErr(); !errors.Is(err, kerr.InvalidRecord) {
			t.Errorf("%s: got %v", prefix, err)
		}
		tr.gateway.awaitRejection(t, tr.topic, "wrong_partition", "")
	}
}

func TestAReloadDropsNoConnection(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, newGateway(t, gatewayOptions{}), "tag", spread(1))
	var dropped disconnections
	client := franzAt(t, tr.settings(), kgo.WithHooks(&dropped))
	must(t, client.ProduceSync(bounded(t), recordFor(tr.topic, tr.orders(1, "x")[0])).FirstErr())
	tr.gateway.reloadWith(t, "on_violation: tag", "on_violation: reject")
	if err := client.ProduceSync(bounded(t), recordFor(tr.topic, tr.orders(1, "x")[0])).FirstErr(); !errors.Is(err, kerr.InvalidRecord) || dropped.Load() > 0 {
		t.Errorf("got %v, and %d connections were closed", err, dropped.Load())
	}
}
