package records

import (
	"slices"

	"github.com/pierrec/lz4/v4"
)

const (
	lz4Magic = "\x04\x22\x4d\x18"

	// The frame's flags.
	lz4Version         = 0x40
	lz4Independent     = 0x20
	lz4BlockChecksum   = 0x10
	lz4ContentSize     = 0x08
	lz4ContentChecksum = 0x04
	lz4Optional        = lz4BlockChecksum | lz4ContentSize | lz4ContentChecksum

	lz4StoredBit = 1 << 31 // in a block's size: it is not compressed

	// lz4Header opens the frames written here as Java opens its own: independent blocks of
	// at most lz4BlockSize, and no checksums.
	lz4Header    = lz4Magic + "\x60\x40\x82"
	lz4BlockSize = 64 << 10

	// lz4UsualRatio sizes the first try at a block. A frame's own maximum is no guide,
	// since Go clients declare 4 MiB for any batch.
	lz4UsualRatio = 6
)

var (
	errLZ4         = invalid("its LZ4 data is damaged")
	errLZ4Flags    = invalid("its LZ4 frame has linked blocks, a dictionary or unknown flags, which Kafka cannot read")
	errLZ4Checksum = invalid("a checksum or the content size in its LZ4 frame is wrong")
	errLZ4After    = invalid("bytes follow the end of its LZ4 frame")

	lz4Compressors = newPool(func() *lz4.CompressorCCompat { return new(lz4.CompressorCCompat) })
)

// lz4Frame is what a frame's header says.
type lz4Frame struct {
	flags       byte
	maxBlock    int
	contentSize uint64
}

func cutLZ4Header(src []byte, magic int8) (frame lz4Frame, rest []byte, err error) {
	if len(src) < len(lz4Header) || string(src[:4]) != lz4Magic {
		return frame, nil, errLZ4
	}
	flags, sizes, end := src[4], src[5], 6
	if flags&^lz4Optional != lz4Version|lz4Independent || sizes&^0x30 != 0x40 {
		return frame, nil, errLZ4Flags
	}
	frame = lz4Frame{flags: flags, maxBlock: 1 << (8 + 2*(sizes>>4))}
	if flags&lz4ContentSize != 0 {
		if end += 8; len(src) <= end {
			return frame, nil, errLZ4
		}
		frame.contentSize = le.Uint64(src[6:])
	}
	// Clients of magic 0 summed the wrong bytes, so brokers ignore this checksum there.
	if magic > 0 && src[end] != byte(xxh32(src[4:end])>>8) {
		return frame, nil, errLZ4Checksum
	}
	return frame, src[end+1:], nil
}

// readLZ4 takes exactly one frame: Java stops at the first end mark, and Go clients read on.
func (o *output) readLZ4(src []byte, magic int8) error {
	frame, src, err := cutLZ4Header(src, magic)
	if err != nil {
		return err
	}
	if frame.contentSize > uint64(o.left()) {
		return o.tooLarge()
	}
	start := len(o.buf)
	for {
		if len(src) < 4 {
			return errLZ4
		}
		word := le.Uint32(src)
		if src = src[4:]; word == 0 {
			return frame.checkEnd(src, o.buf[start:])
		}
		// An empty stored block is an end mark to Java alone.
		size := int(word &^ lz4StoredBit)
		if size == 0 || size > min(frame.maxBlock, len(src)) {
			return errLZ4
		}
		block := src[:size]
		if src, err = frame.cutChecksum(lz4BlockChecksum, src[size:], block); err != nil {
			return err
		}
		if word&lz4StoredBit != 0 {
			err = o.append(block)
		} else {
			err = o.readLZ4Block(block, frame.maxBlock)
		}
		if err != nil {
			return err
		}
	}
}

// cutChecksum takes data's checksum off the front of src, if the frame has that flag.
func (f lz4Frame) cutChecksum(flag byte, src, data []byte) ([]byte, error) {
	if f.flags&flag == 0 {
		return src, nil
	}
	if len(src) < 4 || le.Uint32(src) != xxh32(data) {
		return nil, errLZ4Checksum
	}
	return src[4:], nil
}

// checkEnd checks what follows the end mark.
func (f lz4Frame) checkEnd(src, content []byte) error {
	src, err := f.cutChecksum(lz4ContentChecksum, src, content)
	switch {
	case err != nil:
		return err
	case f.flags&lz4ContentSize != 0 && f.contentSize != uint64(len(content)):
		return errLZ4Checksum
	case len(src) > 0:
		return errLZ4After
	}
	return nil
}

// readLZ4Block guesses the size, which no block declares, and measures only if that fails.
func (o *output) readLZ4Block(block []byte, maxBlock int) error {
	allowed := min(maxBlock, o.left())
	if err := o.grow(min(len(block)*lz4UsualRatio, allowed)); err != nil {
		return err
	}
	n, err := lz4.UncompressBlock(block, o.room(min(cap(o.buf)-len(o.buf), allowed)))
	if err != nil {
		size := measureLZ4Block(block)
		if size > maxBlock {
			return errLZ4
		}
		if err := o.reserve(uint64(size), 0); err != nil {
			return err
		}
		n, err = lz4.UncompressBlock(block, o.room(size))
	}
	if err != nil || n == 0 {
		return errLZ4
	}
	o.advance(n)
	return nil
}

// measureLZ4Block adds up the lengths of a block's literals and matches. It leaves damage for
// the decoder to find.
func measureLZ4Block(block []byte) (size int) {
	at := 0
	extend := func(length int) int {
		for more := length == 15; more && at < len(block); at++ {
			length += int(block[at])
			more = block[at] == 255
		}
		return length
	}
	for at < len(block) {
		token := int(block[at])
		at++
		literals := extend(token >> 4)
		size += literals
		if at += literals + 2; at <= len(block) {
			size += 4 + extend(token&15)
		}
	}
	return size
}

func (o *output) writeLZ4(src []byte) error {
	blocks := len(src)/lz4BlockSize + 1
	if err := o.grow(len(lz4Header) + len(src) + 4*blocks + 4); err != nil {
		return err
	}
	o.buf = append(o.buf, lz4Header...)
	compressor := lz4Compressors.get()
	for block := range slices.Chunk(src, lz4BlockSize) {
		room := o.room(4 + len(block))
		n, err := compressor.CompressBlock(block, room[4:])
		word := uint32(n)
		if err != nil || n == 0 { // it did not shrink
			n = copy(room[4:], block)
			word = uint32(n) | lz4StoredBit
		}
		le.PutUint32(room, word)
		o.advance(4 + n)
	}
	lz4Compressors.put(compressor)
	o.buf = le.AppendUint32(o.buf, 0)
	return nil
}
