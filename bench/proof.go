package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/internal/batchtest"
)

var errNotCaught = errors.New("weir did not catch the planted bad record")

// reconcile holds what the broker received to what was acknowledged.
func (l *lane) reconcile(done load) error {
	got := l.broker.takeTally()
	want := tally{wireBytes: done.wireBytes, records: got.records}
	switch {
	case l.fetch:
		want = tally{}
	case l.isWeir && l.action == "tag":
		want = tally{wireBytes: got.wireBytes, records: done.records, tags: done.bad}
	case l.isWeir && l.action == "quarantine":
		want = tally{wireBytes: got.wireBytes, records: done.records - done.bad, deadLetters: done.bad}
	}
	if got != want {
		return fmt.Errorf("the broker received %+v, and should have received %+v", got, want)
	}
	return nil
}

var cleanRecords = regexp.MustCompile(`(?m)^weir_records_total\{.*outcome="clean".*\} (\S+)$`)

// checkMetrics demands that weir itself counts every good record as judged. The planted request adds some.
func (l *lane) checkMetrics() error {
	page, err := l.server.get("/metrics")
	if err != nil || l.unchecked {
		return err
	}
	var judged float64
	for _, match := range cleanRecords.FindAllSubmatch(page, -1) {
		count, _ := strconv.ParseFloat(string(match[1]), 64) // what is no number counts for nothing
		judged += count
	}
	if good := l.carried.records - l.carried.bad; judged < float64(good) {
		return fmt.Errorf("weir's metrics count %.0f clean records, of %d", judged, good)
	}
	return nil
}

// catchPlanted sends a request whose last record is bad. On an unchecked topic it must pass.
func (l *lane) catchPlanted() error {
	planted := l.exchange(true)
	if l.unchecked || l.action != "" {
		done, err := l.client.pump([]*exchange{planted}, 1, times(1))
		l.carried.add(done)
		return errors.Join(err, l.reconcile(done))
	}
	response, err := l.client.ask(planted)
	if err != nil {
		return err
	}
	if l.fetch {
		return planted.wasDropped(response)
	}
	defer l.broker.takeTally() // its other partitions were stored
	return l.wasRejected(planted, response)
}

func (b *bed) wasRejected(planted *exchange, response []byte) error {
	refusal := planted.check(response)
	_, code := b.spoil([]byte{0})
	// Responses to old producers have no room for a reason.
	if errors.Is(refusal, kerr.InvalidRecord) && (strings.Contains(refusal.Error(), string(code)) || b.magic != batchtest.Magic2) {
		return nil
	}
	return errors.Join(errNotCaught, refusal)
}

func (e *exchange) wasDropped(frame []byte) error {
	var response kmsg.FetchResponse
	if err := e.call.DecodeResponse(frame, &response); err != nil {
		return err
	}
	var kept int
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			records, err := batchtest.Records(partition.RecordBatches)
			if err != nil {
				return err
			}
			kept += len(records)
		}
	}
	if kept != e.records-e.bad {
		return fmt.Errorf("%w: %d records of %d were fetched", errNotCaught, kept, e.records)
	}
	return nil
}
