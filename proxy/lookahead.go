package proxy

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/budget"
	"weir/policy"
	"weir/protocol"
)

const (
	// Waking another core costs about a twentieth of this.
	worthSharing = time.Millisecond
	// A verdict is not kept while earlier requests wait, since the registry's answers can change.
	foresightLasts = 100 * time.Millisecond
	// A batch that is not clean is judged twice, so after one, this many requests go without.
	restAfterFault = 64
)

// lookahead has spare cores judge the batches that a busy connection has already sent. All that it
// keeps is which were clean. Requests are still served one by one, and any other batch is judged then.
type lookahead struct {
	// perByte is how long this connection's batches have lately taken to judge.
	perByte float64
	resting int

	foreseen []foreseenBatch
	policy   *policy.Policy
	at       time.Time
	// fills is the reader's count when the batches were found. Their bytes move when it changes.
	fills int
}

type foreseenBatch struct {
	records  []byte
	contract *policy.Contract
	occasion policy.Occasion
	// clean counts the records, if all were judged and none was at fault.
	clean int
	took  time.Duration
}

// learnPace adjusts how far the connection is read ahead: far enough to find work for another core.
func (s *session) learnPace(bytes int, took time.Duration) {
	const smallest, memory = 16 << 10, 0.9
	if a := &s.ahead; bytes >= smallest {
		// The lower figure counts at once, since a thread that was kept waiting gives too high a one.
		latest := float64(took) / float64(bytes)
		a.perByte = min(latest, memory*a.perByte+(1-memory)*latest)
		s.in.framesAhead = 0
		if a.resting == 0 && runtime.GOMAXPROCS(0) > 1 && a.perByte*stride > float64(worthSharing) {
			s.in.framesAhead = 2 * runtime.GOMAXPROCS(0)
		}
	}
}

// foreseenClean returns how many records the batch has, if it has been found clean, and otherwise 0.
func (p *production) foreseenClean(c *parcel) int {
	s, a := p.session, &p.session.ahead
	if len(a.foreseen) == 0 || len(c.Records) == 0 || &a.foreseen[0].records[0] != &c.Records[0] {
		return 0
	}
	batch := a.foreseen[0]
	if a.foreseen = a.foreseen[1:]; len(a.foreseen) == 0 {
		a.foreseen = nil // an idle connection keeps no buffer alive
	}
	if a.fills != s.in.fills || a.policy != s.policy || p.arrived.Sub(a.at) > foresightLasts {
		return 0
	}
	p.checking += batch.took
	return batch.clean
}

// lookAhead judges this request's batches, and those of the Produce requests behind it, side by side.
func (p *production) lookAhead() {
	s, a := p.session, &p.session.ahead
	if a.fills != s.in.fills {
		a.foreseen = nil
	}
	if a.resting = max(0, a.resting-1); a.resting > 0 || a.foreseen != nil || s.in.framesAhead == 0 {
		return
	}
	batches, bytes := p.batchesAhead()
	if len(batches) < 2 || a.perByte*float64(bytes) < float64(worthSharing) {
		return
	}
	s.judgeSideBySide(batches)
	a.foreseen, a.policy, a.at, a.fills = batches, s.policy, p.arrived, s.in.fills
	for _, batch := range batches {
		if batch.clean == 0 {
			a.resting = restAfterFault
		}
	}
}

// batchesAhead stops at any other request, which could change the principal.
func (p *production) batchesAhead() (batches []foreseenBatch, bytes int) {
	next := production{session: p.session, arrived: p.arrived}
	add := func(request *production) {
		for i := range request.Batches {
			c := parcel{PartitionBatch: &request.Batches[i]}
			if contract := request.contractOf(c.PartitionBatch); len(c.Records) > 0 && contract != nil && contract.Checks() && !contract.HasPartitioner() {
				batches, bytes = append(batches, foreseenBatch{records: c.Records, contract: contract, occasion: request.occasion(&c)}), bytes+len(c.Records)
			}
		}
	}
	add(p)
	for frame := range p.session.in.buffered {
		request, err := protocol.ParseRequest(frame)
		if err != nil || request.Key != kmsg.Produce || next.Parse(request) != nil || len(batches) > protocol.MaxPartitions {
			break
		}
		add(&next)
	}
	return batches, bytes
}

func (s *session) judgeSideBySide(batches []foreseenBatch) {
	var taken atomic.Int64
	work := func() {
		borrowed := productions.Get().(*production) // for its judge's working memory
		space := spareSpace{s.budget.Scratch.Lease(s.ctx, nil)}
		defer space.Release()
		for i := taken.Add(1) - 1; i < int64(len(batches)); i = taken.Add(1) - 1 {
			batch, started := &batches[i], time.Now()
			verdict := borrowed.judge.Batch(batch.contract, batch.records, batch.occasion, space)
			if verdict.Violations == 0 && len(verdict.Missing) == 0 && verdict.Unreadable == nil {
				batch.clean, batch.took = verdict.Records, time.Since(started)
			}
			space.Release()
		}
		borrowed.judge.Close()
		productions.Put(borrowed)
	}
	// A panic leaves its batch to the session, where it costs that connection.
	safely := func() { _ = recovering(func() error { work(); return nil }) }
	var helpers sync.WaitGroup
	for range len(batches) - 1 {
		if s.helping.Add(1) >= int64(runtime.GOMAXPROCS(0)) {
			s.helping.Add(-1)
			break
		}
		helpers.Go(func() {
			defer s.helping.Add(-1)
			safely()
		})
	}
	safely()
	helpers.Wait()
}

// spareSpace never waits, since the session may itself hold what it would wait for.
type spareSpace struct{ *budget.Lease }

var errNoSpareMemory = errors.New("no memory is spare")

func (s spareSpace) Grow(buf []byte, capacity int) ([]byte, error) {
	if grown, found := s.GrowIfSpare(buf, capacity); found {
		return grown, nil
	}
	return nil, errNoSpareMemory
}
