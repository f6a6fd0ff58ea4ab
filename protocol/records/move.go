package records

// shortMove is how many bytes the usual copy of a decoder moves, whatever its length.
const shortMove = 32

// moveShort is a few instructions, where copy is a call that branches on the length.
// The bytes that matter must not overlap their destination.
func moveShort(buf []byte, to, from int) {
	src, dst := buf[from:from+shortMove:from+shortMove], buf[to:to+shortMove:to+shortMove]
	*(*[16]byte)(dst) = [16]byte(src)
	*(*[16]byte)(dst[16:]) = [16]byte(src[16:])
}

// repeat copies from earlier in buf. A copy that overlaps its own output repeats it.
func repeat(buf []byte, to, from, length int) {
	for stop := to + length; to < stop; {
		to += copy(buf[to:stop], buf[from:to])
	}
}
