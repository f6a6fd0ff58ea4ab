package protocol

import (
	"net"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// AnyBroker stands for the bootstrap address where a node ID is expected.
const AnyBroker int32 = -1

// Address is a host and a port as Kafka's messages carry them.
type Address struct {
	Host string
	Port int32
}

func (a Address) String() string { return net.JoinHostPort(a.Host, strconv.Itoa(int(a.Port))) }

// Router is told a node's real address, and gives the one that clients use for it.
// It returns false if weir cannot serve that node.
type Router func(node int32, actual Address) (Address, bool)

// Responses carry addresses from these versions on.
var addressesFrom = map[kmsg.Key]int16{
	kmsg.Produce:          10,
	kmsg.Fetch:            16,
	kmsg.Metadata:         0,
	kmsg.FindCoordinator:  0,
	kmsg.DescribeConfigs:  0,
	kmsg.DescribeQuorum:   2,
	kmsg.DescribeCluster:  0,
	kmsg.ShareFetch:       0,
	kmsg.ShareAcknowledge: 0,
}

// CarriesAddresses reports whether the response to the call must go through RewriteAddresses.
func (c Call) CarriesAddresses() bool {
	from, found := addressesFrom[c.Key]
	return found && c.Version >= from
}

// RewriteAddresses replaces every real address in a response, and reports whether there were any.
func RewriteAddresses(response kmsg.Response, route Router) bool {
	switch r := response.(type) {
	case *kmsg.MetadataResponse:
		return rewriteList(&r.Brokers, route, func(b *kmsg.MetadataResponseBroker) node {
			return node{b.NodeID, &b.Host, &b.Port}
		})
	case *kmsg.DescribeClusterResponse:
		return rewriteList(&r.Brokers, route, func(b *kmsg.DescribeClusterResponseBroker) node {
			return node{b.NodeID, &b.Host, &b.Port}
		})
	case *kmsg.ProduceResponse:
		return rewriteList(&r.Brokers, route, func(b *kmsg.ProduceResponseBroker) node {
			return node{b.NodeID, &b.Host, &b.Port}
		})
	case *kmsg.FetchResponse:
		return rewriteList(&r.Brokers, route, func(b *kmsg.FetchResponseBroker) node {
			return node{b.NodeID, &b.Host, &b.Port}
		})
	case *kmsg.ShareFetchResponse:
		return rewriteList(&r.NodeEndpoints, route, func(b *kmsg.ShareFetchResponseNodeEndpoint) node {
			return node{b.NodeID, &b.Host, &b.Port}
		})
	case *kmsg.ShareAcknowledgeResponse:
		return rewriteList(&r.NodeEndpoints, route, func(b *kmsg.ShareAcknowledgeResponseNodeEndpoint) node {
			return node{b.NodeID, &b.Host, &b.Port}
		})
	case *kmsg.FindCoordinatorResponse:
		rewriteCoordinator(&r.NodeID, &r.Host, &r.Port, &r.ErrorCode, route)
		for i := range r.Coordinators {
			c := &r.Coordinators[i]
			rewriteCoordinator(&c.NodeID, &c.Host, &c.Port, &c.ErrorCode, route)
		}
		return true
	case *kmsg.DescribeQuorumResponse:
		hideControllers(r, route)
		return true
	case *kmsg.DescribeConfigsResponse:
		return hideAddressSettings(r)
	}
	return false
}

type node struct {
	id   int32
	host *string
	port *int32
}

func (n node) rewrite(route Router) bool {
	address, served := route(n.id, Address{*n.host, *n.port})
	*n.host, *n.port = address.Host, address.Port
	return served
}

// rewriteList leaves out the brokers that weir cannot serve, which clients then take to be down.
func rewriteList[B any](brokers *[]B, route Router, view func(*B) node) bool {
	all := *brokers
	*brokers = all[:0]
	for i := range all {
		if view(&all[i]).rewrite(route) {
			*brokers = append(*brokers, all[i])
		}
	}
	return len(all) > 0
}

func rewriteCoordinator(id *int32, host *string, port *int32, errorCode *int16, route Router) {
	if *host == "" || (node{*id, host, port}).rewrite(route) {
		return
	}
	*id, *host, *port = -1, "", -1
	if *errorCode == 0 {
		*errorCode = kerr.CoordinatorNotAvailable.Code
	}
}

// weir does not front controllers, so their listeners all read as its bootstrap address.
func hideControllers(response *kmsg.DescribeQuorumResponse, route Router) {
	bootstrap, _ := route(AnyBroker, Address{})
	for _, controller := range response.Nodes {
		for i := range controller.Listeners {
			controller.Listeners[i].Host, controller.Listeners[i].Port = bootstrap.Host, uint16(bootstrap.Port)
		}
	}
}

var addressSettings = []string{
	"listeners", "advertised.listeners", "advertised.host.name", "host.name",
	"controller.quorum.voters", "controller.quorum.bootstrap.servers", "zookeeper.connect",
}

// hideAddressSettings treats a broker's own addresses as the broker treats its passwords.
func hideAddressSettings(response *kmsg.DescribeConfigsResponse) (found bool) {
	for _, resource := range response.Resources {
		for i := range resource.Configs {
			setting := &resource.Configs[i]
			if !slices.Contains(addressSettings, setting.Name) {
				continue
			}
			found = true
			setting.Value, setting.IsSensitive = nil, true
			for j := range setting.ConfigSynonyms {
				setting.ConfigSynonyms[j].Value = nil
			}
		}
	}
	return found
}
