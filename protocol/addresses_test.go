package protocol

import (
	"bytes"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const realHost, weirHost = "real.example", "weir.example"

var addressField = regexp.MustCompile(`(?i)host|address|endpoint|url|server`)

// notBrokers are the fields that look like a broker's address, and name a client.
var notBrokers = []string{
	"DescribeGroupsResponseGroupMember.ClientHost",
	"DescribeACLsResponseResourceACL.Host",
	"DeleteACLsResponseResultMatchingACL.Host",
	"ConsumerGroupDescribeResponseGroupMember.ClientHost",
	"ShareGroupDescribeResponseGroupMember.ClientHost",
	"StreamsGroupDescribeResponseGroupMember.ClientHost",
	"StreamsGroupDescribeResponseGroupMemberUserEndpoint.Host",
	"Endpoint.Host", // of a Streams application,
}

// taggedFrom is where Kafka begins to send a tag with addresses, which kmsg writes in every flexible version.
var taggedFrom = map[kmsg.Key]int16{kmsg.Produce: 10, kmsg.Fetch: 16}

// plant gives every list one item, and every field that may hold a broker's address the real host.
func plant(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		plant(value.Elem())
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		plant(value.Index(0))
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if !field.IsExported() {
				continue
			}
			plant(inner)
			if inner.Kind() == reflect.Slice {
				inner = inner.Index(0)
			}
			if inner = reflect.Indirect(inner); inner.Kind() == reflect.String &&
				addressField.MatchString(field.Name) && !slices.Contains(notBrokers, value.Type().Name()+"."+field.Name) {
				inner.SetString(realHost)
			}
		}
	}
}

func eachCall(visit func(Call)) {
	for key := range kmsg.Key(kmsg.MaxKey + 1) {
		for version := range MaxVersion(key) + 1 {
			visit(Call{Key: key, Version: version, CorrelationID: 7})
		}
	}
}

// This fails when kmsg gains a response, or a version of one, with an address that weir does not know of.
func TestPromise5NoWayAround_EveryResponseThatKmsgKnows(t *testing.T) {
	rewritten := map[kmsg.Key]bool{}
	eachCall(func(call Call) {
		planted := call.Key.Response()
		plant(reflect.ValueOf(planted).Elem())
		frame := call.EncodeResponse(planted)
		if !bytes.Contains(frame, []byte(realHost)) || call.Version < taggedFrom[call.Key] {
			return
		}
		rewritten[call.Key] = true
		for _, served := range []bool{true, false} {
			response := call.Key.Response()
			if err := call.DecodeResponse(frame, response); err != nil {
				t.Fatal(err)
			}
			changed := RewriteAddresses(response, func(node int32, _ Address) (Address, bool) {
				return Address{weirHost, 19093}, served || node == AnyBroker
			})
			out := call.EncodeResponse(response)
			wantWeir := served || call.Key == kmsg.DescribeQuorum
			if !call.CarriesAddresses() || !changed || bytes.Contains(out, []byte(realHost)) || bytes.Contains(out, []byte(weirHost)) != wantWeir {
				t.Errorf("%s, served %t: rewrite its addresses, or list its field in notBrokers: %+v", call, served, response)
				return
			}
		}
	})
	for key := range addressesFrom {
		if !rewritten[key] && key != kmsg.DescribeConfigs {
			t.Errorf("the search found no address in %s", key.Name())
		}
	}
}

func TestEachBrokerGetsItsOwnAddress(t *testing.T) {
	response := &kmsg.MetadataResponse{Brokers: []kmsg.MetadataResponseBroker{
		{NodeID: 1, Host: "a", Port: 100}, {NodeID: 2, Host: "b", Port: 200}, {NodeID: 3, Host: "c", Port: 300},
	}}
	RewriteAddresses(response, func(node int32, actual Address) (Address, bool) {
		return Address{"weir-" + actual.Host, actual.Port + node}, node != 2
	})
	want := []kmsg.MetadataResponseBroker{{NodeID: 1, Host: "weir-a", Port: 101}, {NodeID: 3, Host: "weir-c", Port: 303}}
	if !reflect.DeepEqual(response.Brokers, want) {
		t.Errorf("got %+v", response.Brokers)
	}
}

func TestACoordinatorThatWeirCannotServeIsNotAvailable(t *testing.T) {
	denied := kmsg.FindCoordinatorResponseCoordinator{NodeID: -1, Port: -1, ErrorCode: kerr.GroupAuthorizationFailed.Code}
	response := &kmsg.FindCoordinatorResponse{Coordinators: []kmsg.FindCoordinatorResponseCoordinator{{NodeID: 4, Host: realHost, Port: 1}, denied}}
	RewriteAddresses(response, func(int32, Address) (Address, bool) { return Address{}, false })
	want := []kmsg.FindCoordinatorResponseCoordinator{{NodeID: -1, Port: -1, ErrorCode: kerr.CoordinatorNotAvailable.Code}, denied}
	if !reflect.DeepEqual(response.Coordinators, want) {
		t.Errorf("got %+v", response.Coordinators)
	}
}

func TestPromise5NoWayAround_ABrokersOwnSettings(t *testing.T) {
	for name, hidden := range map[string]bool{"advertised.listeners": true, "controller.quorum.voters": true, "ssl.cipher.suites": false} {
		response := &kmsg.DescribeConfigsResponse{Version: 4, Resources: []kmsg.DescribeConfigsResponseResource{{
			Configs: []kmsg.DescribeConfigsResponseResourceConfig{{
				Name: name, Value: new(realHost), ConfigSynonyms: []kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{{Value: new(realHost)}},
			}},
		}}}
		if RewriteAddresses(response, nil) != hidden || bytes.Contains(response.AppendTo(nil), []byte(realHost)) == hidden {
			t.Errorf("%s: %+v", name, response)
		}
	}
}
