package main

import (
	"errors"
	"fmt"
	"time"
)

// lane is traffic, and one connection through a server to the bed's broker.
type lane struct {
	*bed
	server  *server
	client  *client
	traffic []*exchange
	isWeir  bool
	carried load // since the server started
}

// weirLane starts weir, warms it up, and proves that it holds records to the contract.
func (b *bed) weirLane(binary string, profiled bool, traffic []*exchange) (*lane, error) {
	weir, err := b.serve(binary, profiled, b.configFile())
	if err != nil {
		return nil, err
	}
	return b.provenLane(weir, traffic)
}

func (b *bed) provenLane(weir *server, traffic []*exchange) (*lane, error) {
	l := &lane{bed: b, server: weir, traffic: traffic, isWeir: true}
	if err := l.warmUp(); err != nil {
		return nil, err
	}
	return l, l.catchPlanted()
}

func (b *bed) relayLane(traffic []*exchange) (*lane, error) {
	relay, err := b.startRelay(b.broker.address(), b.certificates())
	if err != nil {
		return nil, err
	}
	l := &lane{bed: b, server: relay, traffic: traffic}
	return l, l.warmUp()
}

// warmUp sends every request, and to every topic.
func (l *lane) warmUp() (err error) {
	if l.client, err = l.connect(l.server.address); err != nil {
		return err
	}
	_, err = l.carry(l.inFlight(), times(max(len(l.traffic), l.topics)))
	return err
}

// inFlight is what Kafka's own clients have: five Produce requests, or one Fetch.
func (l *lane) inFlight() int32 {
	if l.fetch {
		return 1
	}
	return 5
}

func (l *lane) carry(inFlight int32, more func() bool) (load, error) {
	done, err := l.client.pump(l.traffic, inFlight, more)
	if err != nil {
		return done, l.server.withLog(err)
	}
	l.carried.add(done)
	return done, l.reconcile(done)
}

// usage is what one slice of load took.
type usage struct {
	bytes     int
	cpu, wall time.Duration
}

func (u usage) perCPUSecond() float64 { return float64(u.bytes) / 1e6 / u.cpu.Seconds() }
func (u usage) cores() float64        { return u.cpu.Seconds() / u.wall.Seconds() }

func (l *lane) sample() (usage, error) {
	before, errBefore := cpuTime(l.server.pid)
	start := time.Now()
	done, err := l.carry(l.inFlight(), during(l.slice))
	wall := time.Since(start)
	after, errAfter := cpuTime(l.server.pid)
	if err = errors.Join(errBefore, err, errAfter); err == nil && after == before {
		err = fmt.Errorf("no CPU time was counted in %s; lengthen -slice", wall)
	}
	return usage{done.bytes, after - before, wall}, err
}
