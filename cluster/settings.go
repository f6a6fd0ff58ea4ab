package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/config"
)

// Settings are a topic's configuration by name, with config.Partitions and config.ReplicationFactor among it.
type Settings map[string]string

// DescribeTopic asks for a topic's settings, the broker's defaults included.
func DescribeTopic(ctx context.Context, admin *kadm.Client, topic string) (Settings, error) {
	all, err := DescribeTopics(ctx, admin, topic)
	return all[topic], err
}

// DescribeTopics is DescribeTopic for several. It fails if one of them does.
func DescribeTopics(ctx context.Context, admin *kadm.Client, topics ...string) (map[string]Settings, error) {
	described, err := admin.DescribeTopicConfigs(ctx, topics...)
	all := map[string]Settings{}
	for _, topic := range described {
		if topic.Err != nil {
			return nil, undescribed(topic.Name, topic.Err)
		}
		all[topic.Name] = Settings{}
		for _, setting := range topic.Configs {
			if setting.Value != nil {
				all[topic.Name][setting.Key] = *setting.Value
			}
		}
	}
	if err != nil {
		return nil, undescribed(topics[0], err)
	}
	details, err := admin.ListTopics(ctx, topics...)
	for _, topic := range topics {
		detail := details[topic]
		if err = cmp.Or(err, detail.Err); err != nil || all[topic] == nil || len(detail.Partitions) == 0 {
			return nil, undescribed(topic, cmp.Or(err, error(kerr.UnknownTopicOrPartition)))
		}
		all[topic][config.Partitions] = strconv.Itoa(len(detail.Partitions))
		all[topic][config.ReplicationFactor] = strconv.Itoa(detail.Partitions.NumReplicas())
	}
	return all, nil
}

func undescribed(topic string, err error) error {
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		return fmt.Errorf("cannot describe %s: %w; grant upstream.own_account Describe and DescribeConfigs on it", topic, err)
	}
	return fmt.Errorf("cannot describe %s: %w", topic, err)
}

// CreatedWith reads what a broker says that a new topic has. It leaves out what the client may not know.
func CreatedWith(topic *kmsg.CreateTopicsResponseTopic) Settings {
	settings := Settings{}
	if topic.NumPartitions > 0 && topic.ReplicationFactor > 0 {
		settings[config.Partitions], settings[config.ReplicationFactor] = strconv.Itoa(int(topic.NumPartitions)), strconv.Itoa(int(topic.ReplicationFactor))
	}
	for _, setting := range topic.Configs {
		if setting.Value != nil {
			settings[setting.Name] = *setting.Value
		}
	}
	return settings
}
