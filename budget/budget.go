// Package budget hands out buffers under one limit for the whole process.
package budget

// Budget is split by purpose, so that waiting never runs in a circle: requests wait for
// scratch and for brokers, brokers wait for responses to be read, responses wait for
// scratch of their own, and both of those only for clients.
type Budget struct {
	Requests, Responses, Scratch, FetchScratch *Pool
	// MaxResponse is the size of the largest response that fits.
	MaxResponse int
}

// A broker sends up to 55 MiB by default.
const usualResponse = 64 << 20

// New divides total bytes. The largest request and the largest decompressed batch
// must each be a quarter of it at most.
func New(total, maxRequest, maxBatch int) *Budget {
	left := total - maxRequest - 2*maxBatch
	maxResponse := min(max(total/8, usualResponse), total/4, left-total/16)
	// Frames wait for the network, and scratch mostly for the processor.
	sixth := (left - maxResponse) / 6
	return &Budget{
		Requests:     NewPool(2 * sixth),
		Responses:    NewPool(2 * sixth),
		Scratch:      NewPool(sixth),
		FetchScratch: NewPool(sixth),
		MaxResponse:  maxResponse,
	}
}

// Used is how much of the pools' shared parts is out on lease.
func (b *Budget) Used() int {
	return b.Requests.Used() + b.Responses.Used() + b.Scratch.Used() + b.FetchScratch.Used()
}
