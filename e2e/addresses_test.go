//go:build interop

package e2e

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

// Each request goes to a broker that does not lead the partition: first directly, to show
// that the answer does hold a real address, and then through weir.
func TestPromise5NoWayAround_NoResponseHoldsARealAddress(t *testing.T) {
	t.Parallel()
	const follower = 1
	for name, build := range map[string]func(*trial) kmsg.Request{
		"Metadata": func(*trial) kmsg.Request { return &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}} },
		"FindCoordinator": func(*trial) kmsg.Request {
			return &kmsg.FindCoordinatorRequest{CoordinatorKey: "any", CoordinatorKeys: []string{"any"}}
		},
		"DescribeCluster": func(*trial) kmsg.Request { return kmsg.NewPtrDescribeClusterRequest() },
		"DescribeQuorum": func(*trial) kmsg.Request {
			return &kmsg.DescribeQuorumRequest{Topics: []kmsg.DescribeQuorumRequestTopic{{
				Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}},
			}}}
		},
		"Produce": func(tr *trial) kmsg.Request { return tr.produceRequest(tr.orders(1, ".")[0]) },
		"Fetch": func(tr *trial) kmsg.Request {
			request := kmsg.NewPtrFetchRequest()
			request.Topics = []kmsg.FetchRequestTopic{{
				Topic: tr.topic, TopicID: tr.topicID, Partitions: []kmsg.FetchRequestTopicPartition{kmsg.NewFetchRequestTopicPartition()},
			}}
			return request
		},
		"ShareFetch": func(tr *trial) kmsg.Request {
			return &kmsg.ShareFetchRequest{
				GroupID: new(uniqueName(tr.T)), MemberID: new("AAAAAAAAAAAAAAAAAAAABA"), MaxBytes: 1 << 20, MaxRecords: 1, BatchSize: 1,
				Topics: []kmsg.ShareFetchRequestTopic{{TopicID: tr.topicID, Partitions: []kmsg.ShareFetchRequestTopicPartition{{}}}},
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			replicas := []int32{0, follower}
			if name == "Fetch" {
				replicas = replicas[:1] // a follower would serve it
			}
			tr := newTrial(t, mainGateway(t), "reject", [][]int32{replicas})
			direct := tr.gateway.cluster.Brokers[follower].Address(kafkabed.Plain)
			await(t, func(context.Context) error {
				if !holds(askAt[kmsg.Response](t, direct, directPrefix+name, build(tr)), kafkabed.BrokerHost) {
					return errors.New("the broker's own answer holds no address")
				}
				return nil
			})
			response := ask[kmsg.Response](tr, follower, build(tr))
			if holds(response, kafkabed.BrokerHost) {
				t.Errorf("a real address is in %+v", response)
			}
			// weir has no port for a controller, so there is nothing to put in that one's place.
			if name != "DescribeQuorum" && !holds(response, kafkabed.WeirHost) {
				t.Errorf("weir's address is not in %+v", response)
			}
		})
	}
}

func holds(response kmsg.Response, host string) bool {
	return bytes.Contains(response.AppendTo(nil), []byte(host))
}

// This test is not parallel, so it has the cluster to itself.
func TestPromise5NoWayAround_ABrokerJoinsLeavesAndComesBackElsewhere(t *testing.T) {
	g := mainGateway(t) // started when there were three brokers
	newcomer, err := g.cluster.Join(bounded(t))
	must(t, err)
	t.Cleanup(func() { must(t, newcomer.Leave(bounded(t))) })

	// The producers live through it all.
	type member struct {
		*producer
		client client
	}
	var members []member
	for _, c := range []client{java, confluent, franz} {
		tr := newTrial(t, g, "reject", [][]int32{{newcomer.ID, 0}})
		settings := tr.settings()
		settings.Idempotent = true
		members = append(members, member{tr.open(c, settings), c})
	}
	leadAndProduce := func() {
		t.Helper()
		for _, m := range members {
			must(t, g.cluster.MoveLeader(bounded(t), m.trial.topic, 0, []int32{newcomer.ID, 0}))
			m.deliver(m.trial.orders(1, "..."), drivers.NoTransaction)
			m.send(m.trial.orders(1, "x"), drivers.NoTransaction)
		}
	}

	leadAndProduce()
	former := newcomer.Address(kafkabed.Plain)
	must(t, newcomer.Leave(bounded(t)))
	for _, m := range members {
		m.deliver(m.trial.orders(1, "..."), drivers.NoTransaction)
	}
	must(t, newcomer.Restart(bounded(t)))
	if newcomer.Address(kafkabed.Plain) == former {
		t.Fatal("the broker came back where it was")
	}
	leadAndProduce()
	for _, m := range members {
		m.trial.reconcile(exactly)
		m.trial.consume(m.client, m.trial.settings())
	}
}
