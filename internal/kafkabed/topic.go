//go:build interop

package kafkabed

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// CreateTopic makes a partition for each list of replicas, and returns the topic's ID
// once the first of each list leads.
func (c *Cluster) CreateTopic(ctx context.Context, name string, replicas ...[]int32) ([16]byte, error) {
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: -1, ReplicationFactor: -1}
	leaders := map[int32]int32{}
	for partition, brokers := range replicas {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(partition), Replicas: brokers})
		leaders[int32(partition)] = brokers[0]
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return [16]byte{}, err
	}
	created := response.Topics[0]
	if err := kerr.ErrorForCode(created.ErrorCode); err != nil {
		return [16]byte{}, err
	}
	return created.TopicID, Await(ctx, func(ctx context.Context) error { return c.led(ctx, name, leaders) })
}

// DeleteTopic returns once no broker knows the topic.
func (c *Cluster) DeleteTopic(ctx context.Context, name string) error {
	if _, err := c.Admin.DeleteTopic(ctx, name); err != nil {
		return err
	}
	return Await(ctx, func(ctx context.Context) error {
		return c.everyBrokerSees(ctx, []string{name}, func(metadata view) error {
			if metadata.Topics[0].ErrorCode != kerr.UnknownTopicOrPartition.Code {
				return fmt.Errorf("%s still exists", name)
			}
			return nil
		})
	})
}

// MoveLeader reorders a partition's replicas, and returns once the first of them leads.
func (c *Cluster) MoveLeader(ctx context.Context, topic string, partition int32, replicas []int32) error {
	assigned, err := c.Admin.AlterPartitionAssignments(ctx, kadm.AlterPartitionAssignmentsReq{topic: {partition: replicas}})
	if err := errors.Join(err, assigned.Error()); err != nil {
		return err
	}
	return Await(ctx, func(ctx context.Context) error {
		// An election fails while the replica lags, and is needless once it leads: the outcome is what counts.
		if _, err := c.Admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, kadm.TopicsSet{topic: {partition: {}}}); err != nil {
			return err
		}
		return c.led(ctx, topic, map[int32]int32{partition: replicas[0]})
	})
}

func (c *Cluster) led(ctx context.Context, topic string, leaders map[int32]int32) error {
	err := c.everyBrokerSees(ctx, []string{topic}, func(metadata view) error {
		for partition, leader := range leaders {
			if !slices.ContainsFunc(metadata.Topics[0].Partitions, func(p kmsg.MetadataResponseTopicPartition) bool {
				return p.Partition == partition && p.Leader == leader
			}) {
				return fmt.Errorf("broker %d does not lead %s/%d", leader, topic, partition)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// The client learns only from its own Metadata that a leader has changed its address.
	if _, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}).RequestWith(ctx, c.client); err != nil {
		return err
	}
	// A broker names itself as the leader a moment before it has opened the log.
	for partition, leader := range leaders {
		if _, err := c.fetch(ctx, topic, partition, leader, 0, false); err != nil {
			return err
		}
	}
	return nil
}

// Read returns what a topic holds, partition by partition, from its leaders' Direct listeners.
// With committed, it waits for open transactions to end, and leaves out the aborted ones.
func (c *Cluster) Read(ctx context.Context, topic string, committed bool) ([]*kgo.Record, error) {
	var records []*kgo.Record
	err := Await(ctx, func(ctx context.Context) error {
		records = nil
		metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}).RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		if err := kerr.ErrorForCode(metadata.Topics[0].ErrorCode); err != nil {
			return err
		}
		for _, partition := range metadata.Topics[0].Partitions {
			held, err := c.readPartition(ctx, topic, partition.Partition, partition.Leader, committed)
			if err != nil {
				return err
			}
			records = append(records, held...)
		}
		return nil
	})
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return int(a.Partition - b.Partition) })
	return records, err
}

func (c *Cluster) readPartition(ctx context.Context, topic string, partition, leader int32, committed bool) ([]*kgo.Record, error) {
	options := kgo.ProcessFetchPartitionOpts{Topic: topic, Partition: partition, IsolationLevel: kgo.ReadUncommitted()}
	if committed {
		options.IsolationLevel = kgo.ReadCommitted()
	}
	var records []*kgo.Record
	for {
		fetched, err := c.fetch(ctx, topic, partition, leader, options.Offset, committed)
		if err != nil {
			return nil, err
		}
		if committed && fetched.LastStableOffset < fetched.HighWatermark {
			return nil, fmt.Errorf("%s/%d has an open transaction", topic, partition)
		}
		if options.Offset >= fetched.HighWatermark {
			return records, nil
		}
		decoded, next := kgo.ProcessFetchPartition(options, fetched, kgo.DefaultDecompressor(), nil)
		if decoded.Err != nil {
			return nil, decoded.Err
		}
		records, options.Offset = append(records, decoded.Records...), next
	}
}

func (c *Cluster) fetch(ctx context.Context, topic string, partition, leader int32, offset int64, committed bool) (*kmsg.FetchResponseTopicPartition, error) {
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = partition, offset, 16<<20
	request := kmsg.NewPtrFetchRequest()
	request.Topics = []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	if committed {
		request.IsolationLevel = 1
	}
	response, err := request.RequestWith(ctx, c.client.Broker(int(leader)))
	if err != nil {
		return nil, err
	}
	fetched := &response.Topics[0].Partitions[0]
	return fetched, kerr.ErrorForCode(fetched.ErrorCode)
}
