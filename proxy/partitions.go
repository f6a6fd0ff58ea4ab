package proxy

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

// recountPartitions asks about topics whose keys seem misplaced, since the producer may know of
// partitions that weir does not. It reports whether any parcel should be judged again.
func (p *production) recountPartitions() (again bool, err error) {
	s := p.session
	var names []string
	for i := range p.parcels {
		c := &p.parcels[i]
		if !c.misplaced {
			continue
		}
		names = append(names, c.contract.Topic)
		again = again || !c.contract.Watches()
	}
	if names == nil {
		return false, nil
	}
	slices.Sort(names)
	topics := topicsNamed(slices.Compact(names))
	if again {
		_, err = s.askMetadata(topics...)
		return true, err
	}
	p.putOffMisplaced()
	return false, s.askMetadataLater(topics)
}

// putOffMisplaced leaves a watching contract's parcels to be judged once the count is known.
func (p *production) putOffMisplaced() {
	for i := range p.parcels {
		if c := &p.parcels[i]; c.misplaced && c.contract.Watches() {
			c.outcome = outcome{undecided: true}
		}
	}
}

// askMetadataLater has the cluster learn from the answer, and does not wait for it.
func (s *session) askMetadataLater(topics []kmsg.MetadataRequestTopic) error {
	if err := s.knowVersions(); err != nil {
		return err
	}
	call, frame := protocol.NewRequest(&kmsg.MetadataRequest{Version: s.versions[kmsg.Metadata], Topics: topics})
	s.forward(slot{call: call, answer: func(call protocol.Call, frame []byte) ([]byte, error) {
		_, err := s.readdress(call, frame)
		return nil, err
	}}, frame)
	return nil
}
