package proxy

import (
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
)

const governed = `
topic_names: '[a-z]+\.[a-z]+'
topics:
- match: "pay.*"
  settings:
    partitions: {min: 3, max: 12}
    configs: {retention.ms: {max: 1000}, cleanup.policy: {one_of: [delete]}}
- {match: "try.*", on_violation: audit, settings: {partitions: {max: 1}}}
- {match: "mixed.*", on_violation: audit, settings: {partitions: {max: 1}}, rules: [{name: keyed, cel: "key != null", on_violation: reject}]}
- {match: "free.*", on_violation: quarantine}
- {match: Odd, any_name: true}
- {match: "*", deny: true}
`

var lawful = []string{"retention.ms", "1000", "cleanup.policy", "delete"}

// wantObjection takes an empty reason for none.
func wantObjection(t *testing.T, err error, message, reason string) {
	t.Helper()
	if reason == "" && err != nil || reason != "" && (!errors.Is(err, kerr.PolicyViolation) || !strings.Contains(message, reason)) {
		t.Errorf("got %v (%s), want %q", err, message, reason)
	}
}

func TestCreateTopicsIsHeldToThePolicy(t *testing.T) {
	b := newBed(t, governed)
	admin := kadm.NewClient(b.client())
	for _, c := range []struct {
		topic      string
		partitions int32
		configs    []string
		reason     string
	}{
		{"pay.good", 3, lawful, ""},
		{"pay.few", 2, lawful, `partitions must be at least 3 and at most 12, not "2"`},
		{"pay.long", 3, []string{"retention.ms", "1001", "cleanup.policy", "delete"}, "retention.ms must be at most 1000"},
		{"pay.forever", 3, []string{"retention.ms", "-1", "cleanup.policy", "delete"}, "retention.ms must be at most 1000"},
		{"pay.table", 3, []string{"retention.ms", "1", "cleanup.policy", "delete,compact"}, "cleanup.policy must be delete"},
		{"pay.vague", 3, lawful[:2], "cleanup.policy is left to a default"},
		{"pay.Capital", 3, lawful, "the name does not match"},
		{"free.a.b", 1, nil, "the name does not match"},
		{"free.a.dlq", 1, nil, ""},
		{"try.many", 5, nil, ""},
		{"mixed.many", 5, nil, ""},
		{"try.Many", 5, nil, "the name does not match"},
		{"Odd", 1, nil, ""},
		{"other.topic", 1, nil, "the policy denies this topic"},
	} {
		response, err := admin.CreateTopic(b.context(), c.partitions, 1, configsOf(c.configs...), c.topic)
		if wantObjection(t, err, response.ErrMessage, c.reason); (b.cluster.TopicInfo(c.topic) != nil) != (c.reason == "") {
			t.Errorf("%s: the broker disagrees", c.topic)
		}
	}
	if _, err := admin.CreateTopic(b.context(), 1, 1, nil, "orders"); !errors.Is(err, kerr.TopicAlreadyExists) {
		t.Errorf("creating a topic that exists: %v", err)
	}
}

func TestOneRequestGetsAnAnswerPerTopicAndEachIsLogged(t *testing.T) {
	b := newBed(t, governed, kfake.DefaultNumPartitions(2))
	responses, err := kadm.NewClient(b.client()).CreateTopics(b.context(), -1, -1, configsOf(lawful...), "pay.small", "free.one")
	must(t, err)
	wantObjection(t, responses["pay.small"].Err, responses["pay.small"].ErrMessage, `not "2", the broker's default`)
	must(t, responses["free.one"].Err)
	made, refused := b.events.of(audit.Admin), b.events.of(audit.Refused)
	if len(made) != 1 || made[0].Topic != "free.one" || made[0].Result != audit.Success || made[0].API != "CreateTopics" ||
		len(refused) != 1 || refused[0].Topic != "pay.small" || b.cluster.TopicInfo("pay.small") != nil {
		t.Errorf("logged %+v and %+v", made, refused)
	}
}

func TestChangesToATopicAreHeldToThePolicy(t *testing.T) {
	b := newBed(t, governed)
	b.createTopic("pay.a", lawful...)
	admin := kadm.NewClient(b.client())
	for count, reason := range map[int]string{13: "at most 12", 12: ""} {
		responses, err := admin.ValidateUpdatePartitions(b.context(), count, "pay.a")
		must(t, err)
		wantObjection(t, responses["pay.a"].Err, responses["pay.a"].ErrMessage, reason)
	}
	set := func(op kadm.IncrementalOp, name, value string) kadm.AlterConfig {
		return kadm.AlterConfig{Op: op, Name: name, Value: &value}
	}
	for _, c := range []struct {
		change kadm.AlterConfig
		reason string
	}{
		{set(kadm.SetConfig, "retention.ms", " 999"), ""},
		{set(kadm.SetConfig, "segment.ms", "99999"), ""},
		{set(kadm.SetConfig, "retention.ms", "2000"), "at most 1000"},
		{set(kadm.DeleteConfig, "retention.ms", ""), "left to a default"},
		{set(kadm.AppendConfig, "cleanup.policy", "compact"), `not "delete,compact"`},
		{set(kadm.SubtractConfig, "cleanup.policy", "compact"), ""},
	} {
		responses, err := admin.AlterTopicConfigs(b.context(), []kadm.AlterConfig{c.change}, "pay.a")
		must(t, err)
		wantObjection(t, responses[0].Err, responses[0].ErrMessage, c.reason)
	}
	whole := []kadm.AlterConfig{set(0, "retention.ms", "5"), set(0, "cleanup.policy", "delete")}
	for topic, reasons := range map[string][]string{"pay.a": {"cleanup.policy is left to a default", ""}, "orders": {"denies", "denies"}} {
		for i, reason := range reasons {
			responses, err := admin.AlterTopicConfigsState(b.context(), whole[:i+1], topic)
			must(t, err)
			wantObjection(t, responses[0].Err, responses[0].ErrMessage, reason)
		}
	}
}

func TestMetadataCreatesOnlyWhatThePolicyAllows(t *testing.T) {
	for _, version := range []int16{1, 12} {
		t.Run(string(rune('a'+version)), func(t *testing.T) {
			b := newBed(t, governed, kfake.AllowAutoTopicCreation())
			want := map[string]int16{"pay.auto": 44, "free.Auto": 44, "denied.auto": 44, "orders": 0}
			if version >= metadataAutoCreateFlagFrom {
				want["free.auto"] = 0
			}
			request := &kmsg.MetadataRequest{Version: version, AllowAutoTopicCreation: true}
			for name := range want {
				request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
			}
			response := b.wire().ask(request).(*kmsg.MetadataResponse)
			if len(response.Topics) != len(want) || b.cluster.ListenAddrs()[0] == loopback(int(response.Brokers[0].Port)) {
				t.Fatalf("got %+v", response)
			}
			for _, topic := range response.Topics {
				if name := *topic.Topic; topic.ErrorCode != want[name] || (b.cluster.TopicInfo(name) != nil) != (want[name] == 0) {
					t.Errorf("%s: got error %d, want %d", name, topic.ErrorCode, want[name])
				}
			}
		})
	}
}

func TestObserveOnlyLogsWhatGovernanceWouldRefuse(t *testing.T) {
	b := newBed(t, "mode: observe"+governed)
	_, err := kadm.NewClient(b.client()).CreateTopic(b.context(), 1, 1, nil, "Denied")
	must(t, err)
	if refused := b.events.of(audit.Refused); len(refused) != 1 || refused[0].Action != "audit" {
		t.Errorf("logged %+v", refused)
	}
	b.wire().produce(produceOf(9, to("Denied", 0, plain([]byte("x")))), nil)
}

func TestPromise6NoMoreRights_GovernanceTellsOutsidersNothing(t *testing.T) {
	b := newBed(t, governed, withUsers()...)
	request := &kmsg.CreateTopicsRequest{Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: "pay.few", NumPartitions: 1, ReplicationFactor: 1}}}
	if got := b.wire().login("viewer").ask(request).(*kmsg.CreateTopicsResponse).Topics[0]; got.ErrorCode != kerr.TopicAuthorizationFailed.Code {
		t.Errorf("got %+v", got)
	}
}

func TestAdministrationIsLoggedAndWaitsForTheLog(t *testing.T) {
	b := newBed(t, "")
	admin := kadm.NewClient(b.client())
	acl := kadm.NewACLs().Topics("orders").Allow("User:bob").Operations(kadm.OpWrite).ResourcePatternType(kadm.ACLPatternLiteral)
	_, errACL := admin.CreateACLs(b.context(), acl)
	_, errBroker := admin.AlterBrokerConfigs(b.context(), []kadm.AlterConfig{{Name: "ssl.key.password", Value: new(secret)}})
	_, errDelete := admin.DeleteTopic(b.context(), "notes")
	must(t, errors.Join(errACL, errBroker, errDelete))
	logged := b.events.of(audit.Admin)
	if len(logged) != 3 || logged[0].Detail != "ALLOW WRITE for User:bob from *" || logged[1].Detail != "ssl.key.password" ||
		logged[2].Topic != "notes" || logged[2].API != "DeleteTopics" || logged[2].Result != audit.Success {
		t.Errorf("logged %+v", logged)
	}

	b.events.failWith(errors.New("the disk is full"))
	response := b.wire().ask(&kmsg.DeleteTopicsRequest{Version: 5, TopicNames: []string{"orders"}}).(*kmsg.DeleteTopicsResponse)
	if !kerr.IsRetriable(kerr.ErrorForCode(response.Topics[0].ErrorCode)) || b.cluster.TopicInfo("orders") == nil {
		t.Errorf("got %+v", response)
	}
}
