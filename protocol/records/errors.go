package records

import (
	"errors"
	"fmt"
)

// The kinds of refusal, for errors.Is. No error of this package holds record content.
var (
	// ErrCorrupt is damage that a CRC or a size gives away. A broker answers CORRUPT_MESSAGE,
	// and clients send the batch again.
	ErrCorrupt = errors.New("corrupt record batch")
	// ErrInvalid is a batch that arrived whole and was written wrongly. A broker answers
	// INVALID_RECORD, and clients give up on the batch.
	ErrInvalid = errors.New("invalid record batch")
	// ErrTooLarge is a batch that decompresses to more than the caller's limit.
	ErrTooLarge = errors.New("record batch too large")
	// ErrCodec is a compression codec that the batch's format does not have.
	ErrCodec = errors.New("unsupported compression codec")
)

// ErrCut is a batch that is longer than the bytes at hand, as the last of a Fetch response
// often is. It is also an ErrCorrupt.
var ErrCut = corrupt("it is cut short")

var errCRC = corrupt("its CRC does not match its bytes")

func corrupt(cause string) error { return fmt.Errorf("%w: %s", ErrCorrupt, cause) }

func invalid(cause string) error { return fmt.Errorf("%w: %s", ErrInvalid, cause) }
