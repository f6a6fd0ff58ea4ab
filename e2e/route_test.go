//go:build interop

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

// directPrefix marks the clients that go around weir on purpose.
const directPrefix = "direct-"

// route tells how the requests of some clients reached the brokers: by way of a weir
// process, or around it. Every address that weir could leak is a tap's, which sees both.
func route(cluster *kafkabed.Cluster, concerns func(clientID string) bool) (through bool, around error) {
	for _, caller := range cluster.Traffic.Callers() {
		if !concerns(caller.ClientID) || caller.Process == 0 {
			continue
		}
		if _, isWeir := weirProcesses.Load(caller.Process); isWeir {
			through = true
		} else {
			around = errors.Join(around, fmt.Errorf("client %s in process %d went around weir", caller.ClientID, caller.Process))
		}
	}
	return through, around
}

// named matches a client ID, and those that a client derives from it.
func named(name string) func(string) bool {
	return func(clientID string) bool { return strings.HasPrefix(clientID, name) }
}

func checkRoute(t *testing.T, cluster *kafkabed.Cluster, clientID string) {
	through, around := route(cluster, named(clientID))
	if around != nil {
		t.Error(around)
	}
	if !through && !t.Failed() {
		t.Errorf("no request of client %s was seen to come from weir", clientID)
	}
}

// nobodyWentAround also covers the clients whose IDs no test chose.
func nobodyWentAround(cluster *kafkabed.Cluster) error {
	_, around := route(cluster, func(clientID string) bool { return !strings.HasPrefix(clientID, directPrefix) })
	return around
}

func TestPromise5NoWayAround_TheCheckCatchesADirectClient(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		tr := newTrial(t, mainGateway(t), "reject", spread(1))
		cluster, name := tr.gateway.cluster, directPrefix+uniqueName(t)
		// The broker takes the damaged order, so it is weir that refuses those elsewhere.
		tr.open(c, drivers.Settings{Bootstrap: cluster.Bootstrap(kafkabed.Plain), ClientID: name}).deliver(tr.orders(1, "x"), drivers.NoTransaction)
		tr.reconcile(badStored)
		if through, around := route(cluster, named(name)); through || around == nil {
			t.Errorf("through weir: %t; around it: %v", through, around)
		}
	})
}
