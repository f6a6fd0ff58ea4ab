//go:build interop

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/e2e/drivers"
)

// Classic groups are in TestPromise3ValidTrafficIsUntouched_InEveryCodec.
func TestGroupsOfKIP848(t *testing.T) {
	forClients(t, kip848, func(t *testing.T, c client) {
		tr, settings := filledTrial(t, c)
		settings.GroupType = drivers.Consumer
		tr.consume(c, settings)
		tr.checkGroup(settings)
	})
}

func TestShareGroups(t *testing.T) {
	forClients(t, shareGroups, func(t *testing.T, c client) {
		tr, settings := filledTrial(t, c)
		settings.GroupType = drivers.Share
		tr.shareFromTheStart(settings.Group)
		tr.consume(c, settings)
		tr.checkGroupType(settings)
	})
}

func filledTrial(t *testing.T, c client) (*trial, drivers.Settings) {
	tr := newTrial(t, mainGateway(t), "reject", spread(3))
	settings := tr.settings()
	tr.open(c, settings).deliver(tr.orders(3, strings.Repeat(".", 12)), drivers.NoTransaction)
	return tr, settings
}

// shareFromTheStart sets a share group to read old records too, and waits until every broker knows.
func (tr *trial) shareFromTheStart(group string) {
	tr.Helper()
	const name, value = "share.auto.offset.reset", "earliest"
	alter := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Value: new(value)}},
	}}}
	if altered := ask[*kmsg.IncrementalAlterConfigsResponse](tr, 0, alter).Resources[0]; altered.ErrorCode != 0 {
		tr.Fatalf("setting %s: error %d", name, altered.ErrorCode)
	}
	describe := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group, ConfigNames: []string{name},
	}}}
	for _, broker := range tr.gateway.cluster.Founders() {
		await(tr.T, func(context.Context) error {
			configs := ask[*kmsg.DescribeConfigsResponse](tr, broker.ID, describe).Resources[0].Configs
			if len(configs) != 1 || *configs[0].Value != value {
				return fmt.Errorf("broker %d does not know the group's setting", broker.ID)
			}
			return nil
		})
	}
}

// checkGroup asks the brokers whether the group is of the type meant, and has committed the whole topic.
func (tr *trial) checkGroup(settings drivers.Settings) {
	tr.Helper()
	tr.checkGroupType(settings)
	admin := tr.gateway.cluster.Admin
	ends, err := admin.ListEndOffsets(bounded(tr.T), tr.topic)
	must(tr.T, err)
	committed, err := admin.FetchOffsets(bounded(tr.T), settings.Group)
	must(tr.T, err)
	ends.Each(func(end kadm.ListedOffset) {
		if got, _ := committed.Lookup(tr.topic, end.Partition); got.At != end.Offset {
			tr.Errorf("partition %d: committed %d of %d", end.Partition, got.At, end.Offset)
		}
	})
}

func (tr *trial) checkGroupType(settings drivers.Settings) {
	tr.Helper()
	groups, err := tr.gateway.cluster.Admin.ListGroupsByType(bounded(tr.T), []string{string(settings.GroupType)})
	must(tr.T, err)
	if !slices.Contains(groups.Groups(), settings.Group) {
		tr.Errorf("the brokers know no %s group %s", settings.GroupType, settings.Group)
	}
}
