package specimen

import (
	_ "embed"
	"encoding/json"
)

// JSONSchema describes an Order, in draft-07.
//
//go:embed order.schema.json
var JSONSchema string

// JSONLinesPerKB is how many lines bring an order to about 1 KB in JSON.
const JSONLinesPerKB = 6

// JSON encodes the order, with no framing.
func (o Order) JSON() []byte { return must(json.Marshal(o)) }
