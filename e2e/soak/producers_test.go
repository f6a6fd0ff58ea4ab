//go:build interop

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
	"weir/internal/specimen"
)

// mode is what a producer asks of Kafka.
type mode string

const (
	plain         mode = "plain"
	idempotent    mode = "idempotent"
	transactional mode = "transactional"
)

var modes = []mode{plain, idempotent, transactional}

const (
	franz = "franz-go"

	recordsInASend = 15
	sendsInALife   = 40
)

// producer is one application. Each of its lives has the next client, and another codec.
type producer struct {
	*gateway
	contract contract
	mode     mode
	random   *rand.Rand
	turn     int
	sends    []send
}

// run goes on after stopping until a clean send succeeds, so a producer that stays stuck is an error.
func (p *producer) run(ctx, running context.Context) error {
	for {
		p.turn++
		done, err := p.live(ctx, running)
		if done {
			return nil
		}
		if !pause(ctx, beat(1)) {
			return fmt.Errorf("the %s producer of %s did not recover: %w: %w", p.mode, p.topic(p.contract), context.Cause(ctx), err)
		}
	}
}

func (p *producer) live(ctx, running context.Context) (done bool, err error) {
	c := p.clients[p.turn%len(p.clients)]
	settings := drivers.Settings{
		Bootstrap: p.bootstrap, ClientID: fmt.Sprint(p.contract, "-", p.mode, "-", c.name, "-", p.turn), Idempotent: p.mode != plain,
		Codec: []string{"", "gzip", "snappy", "lz4", "zstd"}[p.random.IntN(5)],
		// Without sequences, franz-go also fails what it has in flight behind a refused batch, which may be stored.
		Pipelined: p.mode != plain || c.name != franz,
	}
	if p.mode == transactional {
		settings.TransactionalID = p.topic(p.contract)
		// In a transaction that has failed, librdkafka's flush can wait as long as this.
		settings.Properties = map[string]string{"transaction.timeout.ms": fmt.Sprint(beat(60).Milliseconds())}
	}
	client, err := c.driver.Open(ctx, settings)
	if err != nil {
		return false, err
	}
	defer client.Close(ctx)
	for range sendsInALife {
		// The first send is damaged, so that the shortest run tries every action.
		first := len(p.sends) == 0
		last := !pause(running, beat(1+p.random.Float64())) && !first
		sent, err := p.send(ctx, client, settings.ClientID, first || !last && p.random.IntN(4) == 0, first || last)
		if err != nil || last && sent.succeeded() {
			return err == nil, err
		}
	}
	return false, fmt.Errorf("its last send ended as %+v", p.sends[len(p.sends)-1].Outcome)
}

// send returns an error if the client is of no more use.
func (p *producer) send(ctx context.Context, client drivers.Producer, life string, damaged, mustCommit bool) (send, error) {
	s := send{Contract: p.contract, Mode: p.mode, Life: life, Began: time.Now(), Records: p.orders(damaged)}
	if p.mode == transactional {
		if s.Ending = drivers.Commit; !mustCommit && p.random.IntN(8) == 0 {
			s.Ending = drivers.Abort
		}
	}
	ctx, cancel := context.WithTimeout(ctx, kafkabed.Patience)
	defer cancel()
	var err error
	if s.Outcome, err = client.Send(ctx, p.topic(p.contract), s.Records, s.Ending); err != nil {
		s.Outcome = drivers.Outcome{EndError: err.Error()}
		for range s.Records {
			s.Results = append(s.Results, drivers.Result{Offset: -1, Error: "no outcome"})
		}
	}
	s.Ended = time.Now()
	if p.sends = append(p.sends, s); s.EndError != "" {
		return s, fmt.Errorf("%s: %s", life, s.EndError)
	}
	return s, nil
}

// orders has keys that are never used again, and that say whether the value is bad.
func (p *producer) orders(damaged bool) []drivers.Record {
	records, schemaID := make([]drivers.Record, recordsInASend), int(p.schemaID.Load())
	surelyBad := p.random.IntN(len(records))
	for i := range records {
		payload := specimen.NewOrder(p.random.Uint64(), 1).Avro()
		key, value := fmt.Sprint(p.mode, "-", len(p.sends), "-", i), specimen.Framed(schemaID, payload)
		if damaged && (i == surelyBad || p.random.IntN(10) == 0) {
			const unknownSchema = 999_999
			damages := [][]byte{value[:len(value)-1], append(value, 0), payload, specimen.Framed(unknownSchema, payload)}
			key, value = badPrefix+key, damages[p.random.IntN(len(damages))]
		}
		records[i] = drivers.Record{Partition: int32(i % partitions), Key: key, Value: value}
	}
	return records
}
