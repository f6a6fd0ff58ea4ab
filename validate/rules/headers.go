package rules

import "weir/validate/payload"

// Header is one of a record's headers.
type Header struct{ Name, Value []byte }

// HeaderList reads as a map, in which the last header of a name counts, as it does for Kafka's own lastHeader.
type HeaderList []Header

// A header may take two bytes of a record, and far more of the list. To read more than this many is over the cost limit.
const maxHeaders = 10_000

// Add returns false once the list is too long to be read.
func (l *HeaderList) Add(name, value []byte) bool {
	*l = append(*l, Header{name, value})
	return len(*l) <= maxHeaders
}

// Declared implements payload.Shape.
func (*HeaderList) Declared() *payload.Declaration { return nil }

// Enter implements payload.Shape.
func (*HeaderList) Enter(r *payload.Reader, in *payload.Value, name string) bool {
	return r.Search(in, name)
}

// Next implements payload.Shape.
func (l *HeaderList) Next(r *payload.Reader, _ *payload.Value, at *payload.Cursor) bool {
	if len(*l) > maxHeaders {
		r.Left = -1
	}
	if at.Left == len(*l) {
		return false
	}
	header := (*l)[at.Left]
	r.Left -= len(header.Value) / payload.SkippedPerStep
	at.Key, at.Value, at.Left = payload.Value{Kind: payload.String, Data: header.Name}, Raw(header.Value), at.Left+1
	return true
}
