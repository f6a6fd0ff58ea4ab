package records

import (
	"errors"

	"github.com/klauspost/compress/zstd"
)

const (
	// zstdMaxWindow is the most that Java's decoder takes, and what level 22 asks for.
	// It costs nothing here, where the output is its own window.
	zstdMaxWindow = 128 << 20
	zstdMaxBlock  = 128 << 10
	// zstdSlack lets the decoder copy in whole words past the end of the output.
	zstdSlack = 32

	zstdRepeatBlock     = 1
	zstdCompressedBlock = 2
)

var (
	errZstd       = invalid("its zstd data is damaged")
	errZstdHeader = invalid("its zstd frame is skippable, or needs a dictionary or a window above 128 MiB")
	errZstdAfter  = invalid("bytes follow the end of its zstd frame")

	// With a concurrency of one and no stream, neither starts a goroutine. Their options are
	// constants, so neither constructor can fail.
	zstdDecoders = newPool(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false))
		return decoder
	})
	zstdEncoders = newPool(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(512<<10), zstd.WithLowerEncoderMem(true))
		return encoder
	})
)

// zstdFrame is what the headers of a frame and of its blocks say.
type zstdFrame struct {
	zstd.Header
	least, most uint64 // bounds of the decompressed size
}

// scan takes exactly one frame: kafka-python stops after the first, and Java reads on.
func (f *zstdFrame) scan(src []byte) error {
	src, err := f.DecodeAndStrip(src)
	if err != nil {
		return errZstd
	}
	if f.Skippable || f.DictionaryID != 0 || f.WindowSize > zstdMaxWindow {
		return errZstdHeader
	}
	window := f.WindowSize
	if f.SingleSegment {
		window = max(f.FrameContentSize, zstd.MinWindowSize)
	}
	for last := false; !last; {
		if len(src) < 3 {
			return errZstd
		}
		word := uint64(src[0]) | uint64(src[1])<<8 | uint64(src[2])<<16
		kind, size := word>>1&3, word>>3
		stored := size
		if kind == zstdRepeatBlock {
			stored = 1
		}
		if kind > zstdCompressedBlock || size > zstdMaxBlock || 3+stored > uint64(len(src)) {
			return errZstd
		}
		if kind == zstdCompressedBlock {
			f.most += min(window, zstdMaxBlock)
		} else {
			f.least, f.most = f.least+size, f.most+size
		}
		src, last = src[3+stored:], word&1 != 0
	}
	trailer := 0
	if f.HasCheckSum {
		trailer = 4
	}
	switch {
	case len(src) > trailer:
		return errZstdAfter
	case len(src) < trailer, f.HasFCS && (f.FrameContentSize < f.least || f.FrameContentSize > f.most):
		return errZstd
	}
	return nil
}

// readZstd always gives the decoder all the room that it can fill. Given less, it would move
// the whole output to the heap, outside the budget.
func (o *output) readZstd(src []byte) error {
	var frame zstdFrame
	if err := frame.scan(src); err != nil {
		return err
	}
	left := uint64(o.left())
	if max(frame.least, frame.FrameContentSize) > left {
		return o.tooLarge()
	}
	size := left
	if frame.HasFCS {
		size = frame.FrameContentSize
	}
	// The decoder notices too much output only at the end of a block.
	room := int(min(frame.most, size+zstdMaxBlock)) + zstdSlack
	if err := o.grow(room); err != nil {
		return err
	}
	if !frame.HasFCS && frame.most > left {
		if err := o.tryZstd(frame.Header, src, room); err != nil {
			return err
		}
	}
	n, err := decodeZstd(o.room(room), src)
	if err != nil {
		return errZstd
	}
	o.advance(n)
	return nil
}

// tryZstd finds out whether a frame of unknown size is within the limit. Only a declared size
// stops the decoder in time, so it decodes a copy that declares one byte more than is allowed.
func (o *output) tryZstd(header zstd.Header, src []byte, room int) error {
	const sizeBits = 0xc0 // in the descriptor, which follows the magic: an eight-byte size ends the header
	sized, err := o.space.Grow(nil, len(src)+8)
	if err != nil {
		return err
	}
	sized = append(sized, src[:header.HeaderSize]...)
	sized[4] |= sizeBits
	sized = append(le.AppendUint64(sized, uint64(o.left())+1), src[header.HeaderSize:]...)
	n, err := decodeZstd(o.room(room), sized)
	switch {
	case n > o.left():
		return o.tooLarge()
	case !errors.Is(err, zstd.ErrFrameSizeMismatch):
		return errZstd
	}
	return nil
}

func decodeZstd(dst, src []byte) (int, error) {
	decoder := zstdDecoders.get()
	decoded, err := decoder.DecodeAll(src, dst[:0])
	zstdDecoders.put(decoder)
	if err == nil && cap(decoded) != cap(dst) { // it outgrew what its blocks may hold, and left dst
		return 0, errZstd
	}
	return len(decoded), err
}

func (o *output) writeZstd(src []byte) error {
	bound := len(src) + len(src)/128 + 64 // blocks that do not shrink are stored
	if err := o.grow(bound); err != nil {
		return err
	}
	encoder := zstdEncoders.get()
	frame := encoder.EncodeAll(src, o.room(bound)[:0])
	zstdEncoders.put(encoder)
	return o.append(frame)
}
