package protocol

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ErrUnsupported marks an API or version that weir does not offer.
var ErrUnsupported = errors.New("weir does not offer this API or version")

// Version 5 carries a node ID that the broker holds against its own.
const maxAPIVersions = 4

// internalAPIs run between brokers and controllers. Several give out addresses, and
// Envelope wraps any other request.
var internalAPIs = []kmsg.Key{
	kmsg.LeaderAndISR, kmsg.StopReplica, kmsg.UpdateMetadata, kmsg.ControlledShutdown,
	kmsg.Vote, kmsg.BeginQuorumEpoch, kmsg.EndQuorumEpoch, kmsg.AlterPartition, kmsg.Envelope,
	kmsg.FetchSnapshot, kmsg.BrokerRegistration, kmsg.BrokerHeartbeat, kmsg.AllocateProducerIDs,
	kmsg.ControllerRegistration, kmsg.AssignReplicasToDirs, kmsg.UpdateRaftVoter,
}

type api struct {
	versions     int16 // 0 to versions-1 are offered
	flexibleFrom int16
}

var apis = func() (table [kmsg.MaxKey + 1]api) {
	for key := range table {
		request := kmsg.RequestForKey(int16(key))
		if request == nil || slices.Contains(internalAPIs, kmsg.Key(key)) {
			continue
		}
		entry := api{versions: request.MaxVersion() + 1}
		for entry.flexibleFrom < entry.versions && !request.IsFlexible() {
			entry.flexibleFrom++
			request.SetVersion(entry.flexibleFrom)
		}
		table[key] = entry
	}
	table[kmsg.ApiVersions].versions = maxAPIVersions + 1
	return table
}()

// MaxVersion is the highest version of an API that weir offers, or -1.
func MaxVersion(key kmsg.Key) int16 {
	if key < 0 || int(key) >= len(apis) {
		return -1
	}
	return apis[key].versions - 1
}

func (c Call) supported() bool { return c.Version >= 0 && c.Version <= MaxVersion(c.Key) }

func (c Call) flexible() bool { return c.Version >= apis[c.Key].flexibleFrom }

// ClampVersions cuts a broker's ApiVersions response down to what weir can read. It never
// raises a minimum: older librdkafka turns compression off unless it sees Produce v0.
func ClampVersions(call Call, frame []byte) ([]byte, error) {
	const errorCodeAt = responseIDOffset + 4
	if len(frame) >= errorCodeAt+2 && int16(frame[errorCodeAt])<<8|int16(frame[errorCodeAt+1]) == kerr.UnsupportedVersion.Code {
		call.Version = 0
	}
	response := kmsg.NewPtrApiVersionsResponse()
	if err := call.DecodeResponse(frame, response); err != nil {
		return nil, err
	}
	offered := response.ApiKeys[:0]
	for _, key := range response.ApiKeys {
		key.MaxVersion = min(key.MaxVersion, MaxVersion(kmsg.Key(key.ApiKey)))
		// weir speaks the old handshake in the broker's place, and librdkafka tries no SASL unless it sees that one.
		if kmsg.Key(key.ApiKey) == kmsg.SASLHandshake && key.MinVersion == 1 {
			key.MinVersion = 0
		}
		if key.MaxVersion >= max(key.MinVersion, 0) {
			offered = append(offered, key)
		}
	}
	response.ApiKeys = offered
	return call.EncodeResponse(response), nil
}

// VersionsTooNew answers an ApiVersions request that weir cannot read, as a broker does:
// in version 0, with the versions to try instead.
func VersionsTooNew(call Call) []byte {
	call.Version = 0
	response := kmsg.NewPtrApiVersionsResponse()
	response.ErrorCode = kerr.UnsupportedVersion.Code
	response.ApiKeys = []kmsg.ApiVersionsResponseApiKey{{ApiKey: int16(kmsg.ApiVersions), MaxVersion: maxAPIVersions}}
	return call.EncodeResponse(response)
}
