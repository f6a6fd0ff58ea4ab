package records

// BlankFragment clears the records of a batch that is cut short. Its header stays,
// since that tells a client to fetch more.
func BlankFragment(fragment []byte) {
	header := atMessageTimestamp
	if len(fragment) > atMagic && fragment[atMagic] == 2 {
		header = headerSize
	}
	clear(fragment[min(header, len(fragment)):])
}
