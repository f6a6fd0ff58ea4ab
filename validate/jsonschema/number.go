package jsonschema

import "weir/validate/jsonschema/decimal"

type numberRules struct {
	// What lies within these passes the bounds for certain; the rest is compared exactly.
	minInteger, maxInteger int64
	above, below           float64

	bounds     []bound
	multipleOf *decimal.Divisor
	enum       *enum

	multipleReason string
}

// bound refuses a number whose comparison with the limit gives side, or 0 if it is exclusive.
type bound struct {
	limit     decimal.Number
	side      int
	exclusive bool
	reason    string
}

// maxShortDigits fit an int64.
const maxShortDigits = 18

var tenths = [maxShortDigits]float64{1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 1e-17}

const badNumber = "is not JSON: the number is malformed at byte {count}"

// readDigits adds to value, which is garbage if it overflows.
func readDigits(data []byte, pos int, value int64) (end int, sum int64) {
	for ; uint(pos) < uint(len(data)) && data[pos]-'0' <= 9; pos++ {
		value = value*10 + int64(data[pos]-'0')
	}
	return pos, value
}

func (s *Scratch) number(n *node, start int) int {
	data := s.data
	first, sign := start, int64(1)
	if at(data, start) == '-' {
		first, sign = start+1, -1
	}
	point, value := readDigits(data, first, 0)
	if point == first || point > first+1 && data[first] == '0' {
		return s.malformed(first, badNumber)
	}
	end := point
	if at(data, point) == '.' {
		if end, value = readDigits(data, point+1, value); end == point+1 {
			return s.malformed(end, badNumber)
		}
	}
	if at(data, end)|0x20 == 'e' {
		return s.exponent(n, start, end+1)
	}
	rules, value := n.number, value*sign
	switch {
	case end > point && n.kinds&kindFraction == 0:
	case rules == nil:
		return end
	case end-first > maxShortDigits:
	case end == point:
		if rules.minInteger <= value && value <= rules.maxInteger {
			return end
		}
	default:
		if near := float64(value) * tenths[end-point-1]; rules.above < near && near < rules.below {
			return end
		}
	}
	return s.exactNumber(n, start, end)
}

func (s *Scratch) exponent(n *node, start, pos int) int {
	if c := at(s.data, pos); c == '+' || c == '-' {
		pos++
	}
	end, _ := readDigits(s.data, pos, 0)
	if end == pos {
		return s.malformed(end, badNumber)
	}
	for ; end-pos > decimal.MaxExponentDigits; pos++ {
		if s.data[pos] != '0' {
			return s.abort(failure{end, "must have an exponent of at most {count} digits", decimal.MaxExponentDigits})
		}
	}
	return s.exactNumber(n, start, end)
}

func (s *Scratch) decimal(start, end int) (number decimal.Number) {
	number, s.text = decimal.Parse(s.data[start:end], s.text)
	return number
}

func (s *Scratch) exactNumber(n *node, start, end int) int {
	number, rules := s.decimal(start, end), n.number
	if n.kinds&kindFraction == 0 && !number.IsInteger() {
		return s.failCount(end, wrongKind, int(n.kinds))
	}
	if rules == nil {
		return end
	}
	for i := range rules.bounds {
		b := &rules.bounds[i]
		if side := number.Compare(b.limit); side == b.side || side == 0 && b.exclusive {
			return s.fail(end, b.reason)
		}
	}
	if rules.multipleOf != nil {
		if !s.spend(rules.multipleOf.Cost(number), end) {
			return failed
		}
		if !rules.multipleOf.Divides(number) {
			return s.fail(end, rules.multipleReason)
		}
	}
	if rules.enum != nil {
		if s.canonical = number.AppendKey(s.canonical[:0]); rules.enum.values.find(s.canonical) < 0 {
			return s.fail(end, rules.enum.reason)
		}
	}
	return end
}
