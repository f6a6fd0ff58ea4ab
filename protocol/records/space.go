package records

import "fmt"

// Space is the caller's budgeted memory. The caller frees all of it at once, after it has
// closed the Reader or opened another batch.
type Space interface {
	// Grow returns a buffer with buf's contents and length and at least that capacity. buf is nil
	// or an earlier result, possibly with another length, and is invalid afterwards. Grow may block.
	Grow(buf []byte, capacity int) ([]byte, error)
}

// output is a buffer in a Space, whose length may not pass a limit.
type output struct {
	buf   []byte
	space Space
	limit int
}

// left is how many more bytes the limit allows.
func (o *output) left() int { return o.limit - len(o.buf) }

// reserve refuses n more bytes, or makes room for them and for some spare ones to work in.
func (o *output) reserve(n uint64, spare int) error {
	if n > uint64(o.left()) {
		return o.tooLarge()
	}
	return o.grow(int(n) + spare)
}

// grow makes room for n more bytes, whatever the limit. Doubling keeps the copying linear.
func (o *output) grow(n int) (err error) {
	if n > cap(o.buf)-len(o.buf) {
		o.buf, err = o.space.Grow(o.buf, max(len(o.buf)+n, min(2*len(o.buf), o.limit)))
	}
	return err
}

// room is the next n bytes, which must have been reserved. A decoder cannot reach past them.
func (o *output) room(n int) []byte { return o.buf[len(o.buf) : len(o.buf)+n : len(o.buf)+n] }

// advance keeps n bytes that were written to the room.
func (o *output) advance(n int) { o.buf = o.buf[:len(o.buf)+n] }

func (o *output) append(data []byte) error {
	if err := o.reserve(uint64(len(data)), 0); err != nil {
		return err
	}
	o.buf = append(o.buf, data...)
	return nil
}

func (o *output) tooLarge() error {
	return fmt.Errorf("%w: it is more than %d bytes when decompressed; send smaller batches", ErrTooLarge, o.limit)
}
