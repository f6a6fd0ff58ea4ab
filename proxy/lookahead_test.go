package proxy

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/internal/batchtest"
	"weir/policy"
	"weir/protocol"
)

// buffering is a session that has read these requests, and believes its batches slow to judge.
func (b *bed) buffering(requests ...kmsg.Request) *production {
	b.t.Helper()
	client, _ := net.Pipe()
	s := newSession(b.server.listeners[0], protocol.AnyBroker, client)
	b.t.Cleanup(func() { s.end(context.Canceled) })
	for _, request := range requests {
		_, frame := protocol.NewRequest(request)
		s.in.buf = append(s.in.buf, frame...)
	}
	s.policy, s.in.framesAhead, s.ahead.perByte = b.server.currentPolicy.Load(), 4, float64(time.Second)
	return &production{session: s}
}

// next returns how many records of each batch of the next request were foreseen to be clean.
func (p *production) next(t *testing.T) (clean []int) {
	t.Helper()
	size, err := p.session.in.nextSize()
	must(t, err)
	frame, err := p.session.in.take(size)
	must(t, err)
	request, err := protocol.ParseRequest(frame)
	must(t, err)
	must(t, p.Parse(request))
	p.makeParcels(nil)
	p.lookAhead()
	for i := range p.parcels {
		clean = append(clean, p.foreseenClean(&p.parcels[i]))
	}
	return clean
}

func TestPromise1NothingUncheckedGetsThrough_OnlyCleanBatchesAreForeseen(t *testing.T) {
	b := newBed(t, "")
	b.wire().produce(orders(plain(b.good(0))), nil)
	random := rand.New(rand.NewPCG(1, 2))
	var requests []kmsg.Request
	var want [][]int
	for range 40 {
		request, clean := produceOf(9), []int(nil)
		for partition := range int32(1 + random.IntN(3)) {
			batch, fault := batchtest.Of(slices.Repeat([][]byte{b.good(1)}, 1+random.IntN(5))...), random.IntN(6)
			batch.Codec, clean = batchtest.Codecs[random.IntN(len(batchtest.Codecs))], append(clean, len(batch.Records))
			if fault < 3 {
				batch.Records[0].Value, clean[partition] = [][]byte{b.bad(1), {0, 0, 0, 0, 77}, b.good(1)}[fault], 0
			}
			data := batch.Bytes()
			if fault == 2 {
				data[len(data)-1]++
			}
			request.Topics = append(request.Topics, to("orders", partition, data))
		}
		requests, want = append(requests, request), append(want, clean)
	}
	p := b.buffering(requests...)
	p.arrived = time.Now()
	for i := range requests {
		if got := p.next(t); !slices.Equal(got, want[i]) {
			t.Errorf("request %d: got %v, want %v", i, got, want[i])
		}
	}
}

func TestWhatWasForeseenLapses(t *testing.T) {
	b := newBed(t, "")
	request := orders(plain(b.good(0)))
	b.wire().produce(request, nil)
	other, err := policy.New(b.settings("topics: [{match: orders, deny: true}]"), nil, nil)
	must(t, err)
	for name, change := range map[string]func(*production){
		"never":       func(*production) {},
		"on a reload": func(p *production) { p.session.policy = other },
		"with time":   func(p *production) { p.arrived = p.arrived.Add(time.Second) },
		"on a read":   func(p *production) { p.session.in.fills++ },
	} {
		p := b.buffering(request, request, metadataRequest(), request)
		p.arrived = time.Now()
		first := p.next(t)
		if len(p.session.ahead.foreseen) != 1 {
			t.Error("it has looked past another kind of request")
		}
		change(p)
		if got := fmt.Sprint(first, p.next(t)); (got == "[1] [1]") != (name == "never") {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
