// Package protocol reads and writes Kafka's frames. It has no sockets, goroutines or policy.
//
// A frame here always includes its four-byte length. Whatever is parsed from a frame
// borrows the frame's bytes.
package protocol

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// SizeLength is the length of the size that starts every frame.
const SizeLength = 4

const (
	requestIDOffset  = SizeLength + 4
	responseIDOffset = SizeLength
)

// ErrMalformed marks bytes that are not the message they claim to be.
var ErrMalformed = errors.New("malformed Kafka message")

// Call identifies a request, and with that the form of its response.
type Call struct {
	Key           kmsg.Key
	Version       int16
	CorrelationID int32
}

func (c Call) String() string {
	if kmsg.RequestForKey(int16(c.Key)) == nil {
		return fmt.Sprintf("API %d v%d", c.Key, c.Version)
	}
	return fmt.Sprintf("%s v%d", c.Key.Name(), c.Version)
}

// Request is a request frame whose header has been read.
type Request struct {
	Call
	ClientID []byte
	Frame    []byte
	Body     []byte
}

// ParseRequest reads a request's header. With ErrUnsupported it still returns the Call.
func ParseRequest(frame []byte) (Request, error) {
	r := kbin.Reader{Src: frame[SizeLength:]}
	request := Request{Call: Call{kmsg.Key(r.Int16()), r.Int16(), r.Int32()}, Frame: frame}
	if !r.Ok() {
		return request, fmt.Errorf("%w: the request header is cut short", ErrMalformed)
	}
	if !request.supported() {
		return request, fmt.Errorf("%s: %w", request.Call, ErrUnsupported)
	}
	if length := r.Int16(); length > 0 {
		request.ClientID = r.Span(int(length))
	}
	if request.flexible() {
		skipTags(&r)
	}
	if !r.Ok() {
		return request, fmt.Errorf("%w: the header of %s is cut short", ErrMalformed, request.Call)
	}
	request.Body = r.Src
	return request, nil
}

// Decoding allocates for whatever counts a client claims: up to a hundred times the bytes that it sent.
const maxDecoded = 1 << 20

// Decode reads the request's body into a message of its kind.
func (r Request) Decode(into kmsg.Request) error {
	if len(r.Body) > maxDecoded {
		return fmt.Errorf("%s has %d bytes, and weir reads %d at most; name fewer topics at a time", r.Call, len(r.Body), maxDecoded)
	}
	into.SetVersion(r.Version)
	if into.ReadFrom(r.Body) != nil {
		return fmt.Errorf("%w: %s is cut short", ErrMalformed, r.Call)
	}
	return nil
}

// With returns the frame of the request with another body.
func (r Request) With(message kmsg.Request) []byte {
	frame := message.AppendTo(slices.Clone(r.Frame[:len(r.Frame)-len(r.Body)]))
	setSize(frame, len(frame))
	return frame
}

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID("weir"))

// NewRequest frames a request of weir's own.
func NewRequest(message kmsg.Request) (Call, []byte) {
	return Call{Key: kmsg.Key(message.Key()), Version: message.GetVersion()}, formatter.AppendRequest(nil, message, 0)
}

// DecodeResponse reads the response to the call into a message of its kind.
func (c Call) DecodeResponse(frame []byte, into kmsg.Response) error {
	r := kbin.Reader{Src: frame[SizeLength:]}
	r.Int32()
	if c.taggedResponseHeader() {
		skipTags(&r)
	}
	into.SetVersion(c.Version)
	if !r.Ok() || into.ReadFrom(r.Src) != nil {
		return fmt.Errorf("%w: the response to %s is cut short", ErrMalformed, c)
	}
	return nil
}

// EncodeResponse frames a response to the call.
func (c Call) EncodeResponse(message kmsg.Response) []byte {
	return c.AppendResponse(make([]byte, 0, 128), message)
}

// AppendResponse is EncodeResponse into an empty buffer.
func (c Call) AppendResponse(room []byte, message kmsg.Response) []byte {
	frame := kbin.AppendInt32(kbin.AppendInt32(room, 0), c.CorrelationID)
	if c.taggedResponseHeader() {
		frame = append(frame, 0)
	}
	message.SetVersion(c.Version)
	frame = message.AppendTo(frame)
	setSize(frame, len(frame))
	return frame
}

// A client reads the ApiVersions response before it knows what the broker speaks.
func (c Call) taggedResponseHeader() bool { return c.flexible() && c.Key != kmsg.ApiVersions }

// FrameSize is the whole length of the frame that starts with the given bytes.
func FrameSize(start []byte) int { return SizeLength + int(binary.BigEndian.Uint32(start)) }

// Frame puts a length in front of a bare SASL token.
func Frame(token []byte) []byte { return kbin.AppendBytes(nil, token) }

func setSize(frame []byte, whole int) { binary.BigEndian.PutUint32(frame, uint32(whole-SizeLength)) }

// SetRequestID changes a request's correlation ID in place.
func SetRequestID(frame []byte, id int32) {
	binary.BigEndian.PutUint32(frame[requestIDOffset:], uint32(id))
}

// ResponseID returns a response's correlation ID, if the frame is long enough to have one.
func ResponseID(frame []byte) (int32, bool) {
	r := kbin.Reader{Src: frame[responseIDOffset:]}
	return r.Int32(), r.Ok()
}

// SetResponseID changes a response's correlation ID in place.
func SetResponseID(frame []byte, id int32) {
	binary.BigEndian.PutUint32(frame[responseIDOffset:], uint32(id))
}

// skipTags does what kmsg.SkipTags does, without moving the reader to the heap.
func skipTags(r *kbin.Reader) {
	for count := r.Uvarint(); count > 0 && r.Ok(); count-- {
		r.Uvarint()
		r.Span(int(r.Uvarint()))
	}
}
