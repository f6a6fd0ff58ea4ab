package protocol

import (
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A decoded request can be a hundred times its size.
const maxDeniedBody = 256 << 10

// denials are the APIs that can be refused, under the error that a broker's ACLs give each.
// Those by which a client finds its way and logs in are not among them.
var denials = map[*kerr.Error][]kmsg.Key{
	kerr.TopicAuthorizationFailed: {
		kmsg.Produce, kmsg.Fetch, kmsg.ListOffsets, kmsg.OffsetForLeaderEpoch, kmsg.CreateTopics, kmsg.DeleteTopics,
		kmsg.DeleteRecords, kmsg.CreatePartitions, kmsg.DescribeProducers, kmsg.DescribeTopicPartitions,
	},
	kerr.GroupAuthorizationFailed: {
		kmsg.OffsetCommit, kmsg.OffsetFetch, kmsg.JoinGroup, kmsg.Heartbeat, kmsg.LeaveGroup, kmsg.SyncGroup,
		kmsg.DescribeGroups, kmsg.ListGroups, kmsg.DeleteGroups, kmsg.OffsetDelete, kmsg.ConsumerGroupHeartbeat,
		kmsg.ConsumerGroupDescribe, kmsg.ShareGroupHeartbeat, kmsg.ShareGroupDescribe, kmsg.ShareFetch, kmsg.ShareAcknowledge,
		kmsg.DescribeShareGroupOffsets, kmsg.AlterShareGroupOffsets, kmsg.DeleteShareGroupOffsets,
	},
	kerr.TransactionalIDAuthorizationFailed: {
		kmsg.AddPartitionsToTxn, kmsg.AddOffsetsToTxn, kmsg.EndTxn, kmsg.TxnOffsetCommit, kmsg.DescribeTransactions, kmsg.ListTransactions,
	},
	kerr.DelegationTokenAuthorizationFailed: {
		kmsg.CreateDelegationToken, kmsg.RenewDelegationToken, kmsg.ExpireDelegationToken, kmsg.DescribeDelegationToken,
	},
	kerr.ClusterAuthorizationFailed: {
		kmsg.InitProducerID, kmsg.WriteTxnMarkers, kmsg.DescribeACLs, kmsg.CreateACLs, kmsg.DeleteACLs, kmsg.DescribeConfigs,
		kmsg.AlterConfigs, kmsg.IncrementalAlterConfigs, kmsg.AlterReplicaLogDirs, kmsg.ElectLeaders, kmsg.AlterPartitionAssignments,
		kmsg.ListPartitionReassignments, kmsg.DescribeClientQuotas, kmsg.AlterClientQuotas, kmsg.DescribeUserSCRAMCredentials,
		kmsg.AlterUserSCRAMCredentials, kmsg.DescribeQuorum, kmsg.UpdateFeatures, kmsg.UnregisterBroker, kmsg.AddRaftVoter,
		kmsg.RemoveRaftVoter, kmsg.ListConfigResources,
	},
}

// Deniable lists the APIs that Deny can answer, by Kafka's names for them.
func Deniable() iter.Seq2[kmsg.Key, string] {
	return func(yield func(kmsg.Key, string) bool) {
		for _, keys := range denials {
			for _, key := range keys {
				name := key.Name()
				if key == kmsg.AlterPartitionAssignments {
					name = "AlterPartitionReassignments"
				}
				if !yield(key, name) {
					return
				}
			}
		}
	}
}

// Deny answers a request with an authorisation error for each thing that it names, since
// clients look there. It returns an error where the only way to say no is to hang up.
func Deny(request Request, reason string) ([]byte, error) {
	asked, err := outline(request)
	if err != nil {
		return nil, err
	}
	d := denial{reason: reason}
	for code, keys := range denials {
		if slices.Contains(keys, request.Key) {
			d.code = code.Code
		}
	}
	response := request.Key.Response()
	d.fill(reflect.ValueOf(response).Elem(), reflect.ValueOf(asked).Elem())
	return request.EncodeResponse(response), nil
}

// outline decodes as much of a request as its denial needs.
func outline(request Request) (kmsg.Request, error) {
	if request.Key != kmsg.Produce {
		if len(request.Body) > maxDeniedBody {
			return nil, fmt.Errorf("%s is denied, and too large to be answered", request.Call)
		}
		asked := request.Key.Request()
		return asked, request.Decode(asked)
	}
	var produce Produce
	if err := produce.Parse(request); err != nil {
		return nil, err
	}
	if produce.Acks == 0 {
		return nil, fmt.Errorf("%s is denied, and acks=0 takes no answer", request.Call)
	}
	asked := new(kmsg.ProduceRequest)
	for _, batch := range produce.Batches {
		if n := len(asked.Topics); n == 0 || asked.Topics[n-1].Topic != string(batch.Topic) || asked.Topics[n-1].TopicID != batch.TopicID {
			asked.Topics = append(asked.Topics, kmsg.ProduceRequestTopic{Topic: string(batch.Topic), TopicID: batch.TopicID})
		}
		topic := &asked.Topics[len(asked.Topics)-1]
		topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: batch.Partition})
	}
	return asked, nil
}

// denial shapes a response after its request. Kafka's messages name their lists alike on both sides.
type denial struct {
	code   int16
	reason string
}

// answeredLists gives the request's lists that a response's list answers under another name.
var answeredLists = map[string][]string{
	"Topics":            {"TopicNames"},
	"Results":           {"Creations", "Filters", "Deletions", "Upsertions", "FeatureUpdates", "Users"},
	"TransactionStates": {"TransactionalIDs"},
	"Groups":            {"GroupIDs"},
}

func (d denial) fill(answer, asked reflect.Value) {
	for field, value := range answer.Fields() {
		switch source := fieldOf(asked, field.Name); {
		case field.Name == "ErrorCode":
			value.SetInt(int64(d.code))
		case field.Name == "ErrorMessage":
			setText(value, d.reason)
		case value.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct:
			if field.Name == "Entity" || holdsErrors(field.Type.Elem()) {
				d.fillList(value, asked, field.Name)
			}
		case source.IsValid() && source.Type() == field.Type && field.Name != "UnknownTags":
			value.Set(source)
		case source.IsValid() && source.Kind() == reflect.String:
			setText(value, source.String())
		}
	}
}

func (d denial) fillList(list, asked reflect.Value, name string) {
	// AlterReplicaLogDirs is asked by folder, and answered by topic.
	if dirs := fieldOf(asked, "Dirs"); dirs.IsValid() {
		for _, dir := range dirs.Seq2() {
			d.fillList(list, dir, name)
		}
	}
	for _, name := range append([]string{name}, answeredLists[name]...) {
		items := fieldOf(asked, name)
		if items.Kind() != reflect.Slice {
			continue
		}
		for _, item := range items.Seq2() {
			entry := reflect.New(list.Type().Elem())
			entry.Interface().(interface{ Default() }).Default()
			d.fill(entry.Elem(), item)
			identify(entry.Elem(), item)
			list.Set(reflect.Append(list, entry.Elem()))
		}
	}
}

// identify names an entry whose request gives a bare name or number, or calls a user's name otherwise.
func identify(entry, item reflect.Value) {
	switch item.Kind() {
	case reflect.Int32:
		entry.FieldByName("Partition").Set(item)
	case reflect.String:
		for _, name := range []string{"Topic", "Group", "GroupID", "TransactionalID"} {
			setText(entry.FieldByName(name), item.String())
		}
	default:
		if name := item.FieldByName("Name"); name.Kind() == reflect.String {
			setText(entry.FieldByName("User"), name.String())
		}
	}
}

func fieldOf(message reflect.Value, name string) reflect.Value {
	if message.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return message.FieldByName(name)
}

func setText(field reflect.Value, text string) {
	switch {
	case field.Kind() == reflect.String:
		field.SetString(text)
	case field.IsValid() && field.Type() == reflect.TypeFor[*string]():
		field.Set(reflect.ValueOf(&text))
	}
}

func holdsErrors(entry reflect.Type) bool {
	for field := range entry.Fields() {
		if list := field.Type; field.Name == "ErrorCode" || list.Kind() == reflect.Slice && list.Elem().Kind() == reflect.Struct && holdsErrors(list.Elem()) {
			return true
		}
	}
	return false
}
