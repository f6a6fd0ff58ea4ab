package proxy

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/cluster"
	"weir/config"
)

var createTopics = adminAPI[*kmsg.CreateTopicsRequest, *kmsg.CreateTopicsResponse]{
	changes: func(r *kmsg.CreateTopicsRequest) []change { return each(r.Topics, creation) },
	results: func(r *kmsg.CreateTopicsResponse) []result {
		return each(r.Topics, func(_ int, t *kmsg.CreateTopicsResponseTopic) result {
			return result{t.Topic, t.ErrorCode, t.ErrorMessage, cluster.CreatedWith(t)}
		})
	},
	refuse: func(r *kmsg.CreateTopicsRequest, item int, response *kmsg.CreateTopicsResponse, code int16, message *string) {
		topic := kmsg.NewCreateTopicsResponseTopic()
		topic.Topic, topic.ErrorCode, topic.ErrorMessage = r.Topics[item].Topic, code, message
		response.Topics = append(response.Topics, topic)
	},
	dryRun: func(r *kmsg.CreateTopicsRequest) bool { return r.ValidateOnly },
	only: func(r *kmsg.CreateTopicsRequest, items []int, dryRun bool) *kmsg.CreateTopicsRequest {
		part := *r
		part.Topics, part.ValidateOnly = pick(r.Topics, items), dryRun
		return &part
	},
}

func creation(_ int, topic *kmsg.CreateTopicsRequestTopic) change {
	p := &proposal{creates: true}
	p.defaulted = func(name string) bool { return !p.states(name) }
	partitions, replicas := int(topic.NumPartitions), int(topic.ReplicationFactor)
	// A broker refuses an assignment whose partitions differ in their number of replicas.
	if assigned := topic.ReplicaAssignment; len(assigned) > 0 {
		partitions, replicas = len(assigned), len(assigned[0].Replicas)
	}
	if partitions >= 0 {
		p.given = append(p.given, setting{config.Partitions, strconv.Itoa(partitions)})
	}
	if replicas >= 0 {
		p.given = append(p.given, setting{config.ReplicationFactor, strconv.Itoa(replicas)})
	}
	for _, c := range topic.Configs {
		p.state(c.Name, c.Value)
	}
	return change{key: topic.Topic, topic: topic.Topic, detail: p.describe(), proposal: p}
}

// state takes a null value for the broker's default.
func (p *proposal) state(name string, value *string) {
	if value != nil && name != config.Partitions && name != config.ReplicationFactor {
		p.given = append(p.given, setting{name, *value})
	}
}

func (p *proposal) describe() string {
	return strings.Join(each(p.given, func(_ int, s *setting) string { return s.name + "=" + s.value }), " ")
}

var createPartitions = adminAPI[*kmsg.CreatePartitionsRequest, *kmsg.CreatePartitionsResponse]{
	changes: func(r *kmsg.CreatePartitionsRequest) []change {
		return each(r.Topics, func(_ int, t *kmsg.CreatePartitionsRequestTopic) change {
			p := &proposal{given: []setting{{config.Partitions, strconv.Itoa(int(t.Count))}}}
			return change{key: t.Topic, topic: t.Topic, detail: p.describe(), proposal: p}
		})
	},
	results: func(r *kmsg.CreatePartitionsResponse) []result {
		return each(r.Topics, func(_ int, t *kmsg.CreatePartitionsResponseTopic) result {
			return result{key: t.Topic, code: t.ErrorCode, message: t.ErrorMessage}
		})
	},
	refuse: func(r *kmsg.CreatePartitionsRequest, item int, response *kmsg.CreatePartitionsResponse, code int16, message *string) {
		response.Topics = append(response.Topics, kmsg.CreatePartitionsResponseTopic{Topic: r.Topics[item].Topic, ErrorCode: code, ErrorMessage: message})
	},
	dryRun: func(r *kmsg.CreatePartitionsRequest) bool { return r.ValidateOnly },
	only: func(r *kmsg.CreatePartitionsRequest, items []int, dryRun bool) *kmsg.CreatePartitionsRequest {
		part := *r
		part.Topics, part.ValidateOnly = pick(r.Topics, items), dryRun
		return &part
	},
}

// deleteTopics needs the cluster for the names of topics that are deleted by ID.
func deleteTopics(known *cluster.Cluster) adminAPI[*kmsg.DeleteTopicsRequest, *kmsg.DeleteTopicsResponse] {
	doomed := func(r *kmsg.DeleteTopicsRequest) []kmsg.DeleteTopicsRequestTopic {
		named := each(r.TopicNames, func(_ int, name *string) kmsg.DeleteTopicsRequestTopic {
			return kmsg.DeleteTopicsRequestTopic{Topic: name}
		})
		return append(named, r.Topics...)
	}
	// As Kafka's tools show an ID.
	idKey := func(id [16]byte) string { return "topic ID " + base64.RawURLEncoding.EncodeToString(id[:]) }
	return adminAPI[*kmsg.DeleteTopicsRequest, *kmsg.DeleteTopicsResponse]{
		changes: func(r *kmsg.DeleteTopicsRequest) []change {
			return each(doomed(r), func(_ int, t *kmsg.DeleteTopicsRequestTopic) change {
				if t.Topic != nil {
					return change{key: *t.Topic, topic: *t.Topic}
				}
				name, _ := known.TopicName(t.TopicID)
				return change{key: idKey(t.TopicID), topic: name, resource: idKey(t.TopicID)}
			})
		},
		results: func(r *kmsg.DeleteTopicsResponse) (results []result) {
			for _, t := range r.Topics {
				results = append(results, result{key: *cmp.Or(t.Topic, new("")), code: t.ErrorCode}, result{key: idKey(t.TopicID), code: t.ErrorCode})
			}
			return results
		},
		refuse: func(r *kmsg.DeleteTopicsRequest, item int, response *kmsg.DeleteTopicsResponse, code int16, message *string) {
			topic := kmsg.DeleteTopicsResponseTopic{ErrorCode: code, ErrorMessage: message}
			if item < len(r.TopicNames) {
				topic.Topic = &r.TopicNames[item]
			} else {
				topic.Topic, topic.TopicID = r.Topics[item].Topic, r.Topics[item].TopicID
			}
			response.Topics = append(response.Topics, topic)
		},
	}
}

var deleteRecords = adminAPI[*kmsg.DeleteRecordsRequest, *kmsg.DeleteRecordsResponse]{
	changes: func(r *kmsg.DeleteRecordsRequest) []change {
		return each(r.Topics, func(_ int, t *kmsg.DeleteRecordsRequestTopic) change {
			return change{key: t.Topic, topic: t.Topic, detail: strings.Join(each(t.Partitions, func(_ int, p *kmsg.DeleteRecordsRequestTopicPartition) string {
				return fmt.Sprintf("partition %d before offset %d", p.Partition, p.Offset)
			}), ", ")}
		})
	},
	results: func(r *kmsg.DeleteRecordsResponse) (results []result) {
		for _, topic := range r.Topics {
			for _, partition := range topic.Partitions {
				results = append(results, result{key: topic.Topic, code: partition.ErrorCode})
			}
		}
		return results
	},
	refuse: func(r *kmsg.DeleteRecordsRequest, item int, response *kmsg.DeleteRecordsResponse, code int16, _ *string) {
		response.Topics = append(response.Topics, kmsg.DeleteRecordsResponseTopic{
			Topic: r.Topics[item].Topic,
			Partitions: each(r.Topics[item].Partitions, func(_ int, p *kmsg.DeleteRecordsRequestTopicPartition) kmsg.DeleteRecordsResponseTopicPartition {
				return kmsg.DeleteRecordsResponseTopicPartition{Partition: p.Partition, LowWatermark: -1, ErrorCode: code}
			}),
		})
	},
}
