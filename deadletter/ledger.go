package deadletter

import (
	"encoding/json"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/policy"
)

// entry is a record of the ledger, which says what became of letters after they were written.
type entry struct {
	Version int `json:"v"`
	// Failed is a delivery whose producer was told that its batch failed.
	Failed string `json:"failed,omitempty"`
	// Replayed are the IDs of letters that have been sent back.
	Replayed []string `json:"replayed,omitempty"`
}

func ledgerOf(topic string) string { return topic + policy.LedgerSuffix }

func (e entry) record(ledger string) *kgo.Record {
	e.Version = formatVersion
	value, _ := json.Marshal(e) // strings always encode
	return &kgo.Record{Topic: ledger, Value: value}
}
