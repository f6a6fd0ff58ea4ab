package sensitive

// An issuer's numbers start with four digits in a range, and have certain lengths.
type issuer struct {
	from, to int
	lengths  uint32 // a bit for each
}

const sixteenToNineteen = 1<<16 | 1<<17 | 1<<18 | 1<<19

var issuers = []issuer{
	{4000, 4999, 1<<13 | 1<<16 | 1<<19}, // Visa
	{5100, 5599, 1 << 16},               // Mastercard
	{2221, 2720, 1 << 16},               // Mastercard
	{3400, 3499, 1 << 15},               // American Express
	{3700, 3799, 1 << 15},               // American Express
	{3000, 3059, 1<<14 | 1<<16},         // Diners Club
	{3600, 3699, 1<<14 | 1<<16},         // Diners Club
	{3800, 3999, 1<<14 | 1<<16},         // Diners Club
	{3528, 3589, sixteenToNineteen},     // JCB
	{2200, 2204, sixteenToNineteen},     // Mir
	{5000, 5099, sixteenToNineteen},     // Maestro
	{5600, 6999, sixteenToNineteen},     // Maestro, Discover, UnionPay, RuPay
	{8100, 8299, 1 << 16},               // UnionPay, RuPay
}

// The ways in which people group a card's digits.
var groupings = [][]int{{4, 4, 4, 4}, {4, 6, 5}, {4, 6, 4}, {4, 4, 4, 4, 3}, {4, 4, 4, 3}}

const shortestCard, longestCard = 13, 19

// HasCardNumber reports whether the text holds a payment card's number: an issuer's prefix and length,
// and a right check digit. The digits are in one run, or in the usual groups with spaces or hyphens between.
func HasCardNumber(text []byte) bool {
	// Every card starts with four digits, so every fourth byte is enough to look at.
	for pos := 3; pos < len(text); pos += 4 {
		if !isDigit(text[pos]) {
			continue
		}
		start, end := pos, digitsEnd(text, pos)
		for start > 0 && isDigit(text[start-1]) {
			start--
		}
		if start+shortestCard > len(text) {
			return false
		}
		if end-start >= shortestCard && isCard(text[start:end]) && !isPartOfNumber(text, start, end) ||
			end-start == 4 && startsGroupedCard(text, start) {
			return true
		}
		pos = end
	}
	return false
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func digitsEnd(text []byte, pos int) int {
	for pos < len(text) && isDigit(text[pos]) {
		pos++
	}
	return pos
}

// isPartOfNumber is true of the digits after a decimal point, and of digits within a hexadecimal ID or hash.
func isPartOfNumber(text []byte, start, end int) bool {
	if start >= 2 && text[start-1] == '.' && isDigit(text[start-2]) {
		return true
	}
	const enough = 32 // to look at, on each side
	before, after := start, end
	for before > max(0, start-enough) && isHex(text[before-1]) {
		before--
	}
	for after < min(len(text), end+enough) && isHex(text[after]) {
		after++
	}
	inWord := before > 0 && isPastHex(text[before-1]) || after < len(text) && isPastHex(text[after])
	return after-before >= 24 && !inWord
}

func isHex(c byte) bool     { return isDigit(c) || c|0x20-'a' <= 'f'-'a' }
func isPastHex(c byte) bool { return c|0x20-'g' <= 'z'-'g' }

func startsGroupedCard(text []byte, start int) bool {
	separator := text[start+4]
	if separator != ' ' && separator != '-' {
		return false
	}
next:
	for _, grouping := range groupings {
		digits, pos := make([]byte, 0, longestCard), start
		for i, size := range grouping {
			end := digitsEnd(text[:min(len(text), pos+size+1)], pos)
			if end-pos != size || i < len(grouping)-1 && (end == len(text) || text[end] != separator) {
				continue next
			}
			digits, pos = append(digits, text[pos:end]...), end+1
		}
		// The last group of a UUID may start with three or four digits.
		if isCard(digits) && (pos > len(text) || !isHex(text[pos-1])) {
			return true
		}
	}
	return false
}

func isCard(digits []byte) bool {
	if len(digits) > longestCard {
		return false
	}
	prefix, sum := 0, 0
	for i, c := range digits {
		digit := int(c - '0')
		if i < 4 {
			prefix = prefix*10 + digit
		}
		if (len(digits)-i)%2 == 0 {
			digit = digit*2%10 + digit/5
		}
		sum += digit
	}
	for _, issuer := range issuers {
		if issuer.from <= prefix && prefix <= issuer.to && issuer.lengths>>len(digits)&1 != 0 {
			return sum%10 == 0
		}
	}
	return false
}
