package proxy

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

// A convoy is a request with dead letters, and those that the client has pipelined behind it. Their letters
// share one round trip. Each request is then finished in its turn, as if it had come alone.
const (
	maxConvoy = 16
	// Clients have five requests in flight by default.
	convoyFramesAhead = 6
)

// followers takes from the connection the requests that can be judged at once.
func (p *production) followers() (convoy []*production) {
	s := p.session
	if !p.travelsInConvoy() || len(s.guards) > 0 || s.closing.begun || !slices.ContainsFunc(p.parcels, func(c parcel) bool { return c.ifUnkept != nil }) {
		return nil
	}
	s.in.leastWindow = convoyFramesAhead * len(p.Frame)
	for last := p; len(convoy) < maxConvoy && !s.scratch.OnReserve(); last = convoy[len(convoy)-1] {
		next := s.nextFollower()
		if next == nil {
			break
		}
		last.followed, convoy = true, append(convoy, next)
	}
	return convoy
}

func (p *production) travelsInConvoy() bool {
	return p.Acks != 0 && !p.repeatsAPartition() && !slices.ContainsFunc(p.parcels, func(c parcel) bool {
		return c.refusal != nil || c.undecided || c.misplaced
	})
}

// nextFollower changes nothing unless it returns one, so that any other request is served as usual.
func (s *session) nextFollower() *production {
	for frame := range s.in.buffered {
		request, err := protocol.ParseRequest(frame)
		if err != nil || request.Key != kmsg.Produce || len(frame) > int(s.limits.RequestBytes) {
			break
		}
		p := s.newProduction()
		if p.Parse(request) == nil {
			if p.makeParcels(nil); len(p.pass()) == 0 && p.travelsInConvoy() {
				s.in.skip(frame)
				s.served.Add(1)
				return p
			}
		}
		p.recycle()
		break
	}
	return nil
}

// waitItsTurn holds a follower back where a request ahead of it has been refused after all.
func (p *production) waitItsTurn() {
	for i := range p.parcels {
		if c := &p.parcels[i]; len(p.session.guards) > 0 && p.guarded(c) {
			c.barred = outOfTurn
			c.retry(outOfTurn)
		}
	}
}
