package jsonschema

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	library "github.com/santhosh-tekuri/jsonschema/v6"

	"weir/validate/jsonschema/decimal"
	"weir/validate/jsonschema/format"
	"weir/validate/jsonschema/pattern"
)

// Parsing a string as a regular expression is far slower than any other format.
const regexFormatCost = 512

// formatSince is the draft that brought each format. To an earlier one it is an unknown
// format, which generators use with other meanings. uuid has only one, so it holds in all.
var formatSince = map[string]int{
	"json-pointer": 6, "uri-reference": 6, "uri-template": 6,
	"date": 7, "time": 7, "iri": 7, "iri-reference": 7, "regex": 7, "relative-json-pointer": 7,
	"duration": 2019,
}

func (l *lowering) stringRules(s *library.Schema) *stringRules {
	rules := &stringRules{minLength: limit(s.MinLength, 0), maxLength: limit(s.MaxLength, noLimit)}
	if s.Pattern != nil {
		rules.pattern = l.patterns.get(s.Pattern)
		rules.patternReason = "must match the pattern " + shorten(printable(s.Pattern.String()))
	}
	if s.Format != nil && s.DraftVersion >= formatSince[s.Format.Name] {
		rules.format, rules.formatCost = format.Named(s.Format.Name), 1
		rules.formatReason = "must have the format " + s.Format.Name
		if s.Format.Name == "regex" {
			rules.format, rules.formatCost = isPattern, regexFormatCost
		}
	}
	if rules.pattern == nil && rules.format == nil && cmp.Or(s.MinLength, s.MaxLength) == nil {
		return nil
	}
	return rules
}

func isPattern(text []byte) bool { return pattern.Check(string(text)) == nil }

// printable keeps a reason on one line.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func newNumberRules(s *library.Schema) *numberRules {
	if cmp.Or(s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum, s.MultipleOf) == nil {
		return nil
	}
	rules := &numberRules{minInteger: math.MinInt64, maxInteger: math.MaxInt64, above: math.Inf(-1), below: math.Inf(1)}
	rules.addBound(s.Minimum, bound{side: -1, reason: "must be at least "})
	rules.addBound(s.ExclusiveMinimum, bound{side: -1, exclusive: true, reason: "must be more than "})
	rules.addBound(s.Maximum, bound{side: 1, reason: "must be at most "})
	rules.addBound(s.ExclusiveMaximum, bound{side: 1, exclusive: true, reason: "must be less than "})
	if s.MultipleOf != nil && s.MultipleOf.Sign() > 0 {
		divisor, text := exact(s.MultipleOf)
		rules.multipleOf, rules.multipleReason = decimal.NewDivisor(divisor), "must be a multiple of "+text
		rules.alwaysExact()
	}
	return rules
}

func exact(value *big.Rat) (number decimal.Number, shown string) {
	places, _ := value.FloatPrec()
	text := value.FloatString(places)
	number, _ = decimal.Parse([]byte(text), nil)
	return number, shorten(text)
}

// margin is far more than the error in a float64 made from a short number.
const margin = 1e-12

func (rules *numberRules) addBound(value *big.Rat, b bound) {
	if value == nil {
		return
	}
	var text string
	b.limit, text = exact(value)
	b.reason += text
	rules.bounds = append(rules.bounds, b)

	near, _ := value.Float64()
	near = max(-2e18, min(near, 2e18)) // beyond every short number
	inside := near - float64(b.side)*math.Abs(near)*margin
	innermost := int64(inside) - int64(b.side) // the cast may have rounded outwards
	if value.IsInt() && math.Abs(near) < 1<<53 && !b.exclusive {
		innermost = int64(near)
	}
	if b.side < 0 {
		rules.minInteger, rules.above = max(rules.minInteger, innermost), max(rules.above, inside)
	} else {
		rules.maxInteger, rules.below = min(rules.maxInteger, innermost), min(rules.below, inside)
	}
}

func (rules *numberRules) alwaysExact() {
	rules.minInteger, rules.maxInteger, rules.above, rules.below = 1, 0, 1, 0
}
