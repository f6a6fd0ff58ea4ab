package pattern

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Sets of characters are respelt as the inside of a Go class, which regexp/syntax turns into ranges.

const everything = `\x00-\x{10FFFF}`

var shorthands = map[rune]string{
	'd': `\d`, 'D': `\D`, 'w': `\w`, 'W': `\W`, 'h': `\t\p{Zs}`,
	's': `\t-\r\p{Z}\x{FEFF}`,
	'S': `\x00-\x08\x0E-\x1F!-\x9F\xA1-\x{167F}\x{1681}-\x{1FFF}\x{200B}-\x{2027}\x{202A}-\x{202E}` +
		`\x{2030}-\x{205E}\x{2060}-\x{2FFF}\x{3001}-\x{FEFE}\x{FF00}-\x{10FFFF}`,
}

var controls = map[rune]rune{'0': 0, 'a': '\a', 'b': '\b', 'e': 0x1b, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}

var (
	hexEscape     = regexp.MustCompile(`^(?:[ux]\{([[:xdigit:]]{1,6})\}|u([[:xdigit:]]{4})|x([[:xdigit:]]{2}))`)
	lowSurrogate  = regexp.MustCompile(`^\\u([dD][c-fC-F][[:xdigit:]]{2})`)
	controlEscape = regexp.MustCompile(`^c([A-Za-z])`)
	property      = regexp.MustCompile(`^([pP])(?:\{(?:\w+=|Is)?(\w+)\}|([A-Z]))`)
	posixName     = regexp.MustCompile(`^(Alnum|Alpha|Blank|Cntrl|Digit|Graph|Lower|Print|Punct|Space|Upper|XDigit)$`)
)

// Properties that Go has no table for, by their general categories.
var nearestCategory = map[string]string{"Alphabetic": "L", "Lowercase": "Ll", "Uppercase": "Lu", "White_Space": "Z"}

func spell(r rune) string { return fmt.Sprintf(`\x{%x}`, r) }

func (p *parser) class() *syntax.Regexp {
	if p.take("]") {
		return p.set("^" + everything)
	}
	if p.take("^]") {
		return p.set(everything)
	}
	var members strings.Builder
	if p.take("^") {
		members.WriteString("^")
	}
	for !p.take("]") {
		if p.rest == "" {
			p.fail("a [ has no ]")
			break
		}
		first, single := p.member()
		members.WriteString(first)
		if single && !strings.HasPrefix(p.rest, "-]") && p.take("-") {
			last, single := p.member()
			if !single {
				members.WriteString(`\`) // [a-\d] holds a hyphen
			}
			members.WriteString("-" + last)
		}
	}
	return p.set(members.String())
}

func (p *parser) next() rune {
	r, width := utf8.DecodeRuneInString(p.rest)
	if width == 0 {
		p.fail("it ends too soon")
	}
	p.rest = p.rest[width:]
	return r
}

// member reads one character, or one escape that stands for many.
func (p *parser) member() (members string, single bool) {
	if !p.take(`\`) {
		return spell(p.next()), true
	}
	if parts := p.takeMatch(hexEscape); parts != nil {
		r := hex(parts[1] + parts[2] + parts[3])
		if utf16.IsSurrogate(r) {
			if low := p.takeMatch(lowSurrogate); low != nil {
				r = utf16.DecodeRune(r, hex(low[1]))
			}
		}
		return spell(r), true
	}
	if parts := p.takeMatch(controlEscape); parts != nil {
		return spell(rune(parts[1][0] % 32)), true
	}
	if parts := p.takeMatch(property); parts != nil {
		return propertyMembers(parts[1], parts[2]+parts[3]), false
	}
	r := p.next()
	if members, ok := shorthands[r]; ok {
		return members, false
	}
	if control, ok := controls[r]; ok {
		r = control
	}
	return spell(r), true
}

func hex(digits string) rune {
	n, _ := strconv.ParseInt(digits, 16, 32) // the caller matched up to six digits
	return rune(n)
}

func propertyMembers(letter, name string) string {
	if posixName.MatchString(name) {
		if letter == "P" {
			name = "^" + name
		}
		return "[:" + strings.ToLower(name) + ":]"
	}
	if category, ok := nearestCategory[name]; ok {
		name = category
	}
	return `\` + letter + "{" + name + "}"
}

func (p *parser) set(members string) *syntax.Regexp {
	source := "[" + members + "]"
	if p.foldCase && !p.syntaxOnly { // folding a wide range is slow
		source = "(?i)" + source
	}
	if known := p.sets[source]; known != nil {
		return known
	}
	class := &syntax.Regexp{Op: syntax.OpCharClass}
	p.sets[source] = class
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		p.fail(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
		return class
	}
	switch parsed.Op {
	case syntax.OpAnyChar:
		class.Rune = []rune{0, unicode.MaxRune}
	case syntax.OpAnyCharNotNL:
		class.Rune = []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}
	case syntax.OpLiteral:
		r := parsed.Rune[0]
		class.Rune = []rune{r, r}
		if other := unicode.SimpleFold(r); other != r && parsed.Flags&syntax.FoldCase != 0 {
			class.Rune = []rune{min(r, other), min(r, other), max(r, other), max(r, other)}
		}
	default:
		class.Rune = append(class.Rune, parsed.Rune...)
	}
	if p.ranges += len(class.Rune) / 2; p.ranges > maxRanges {
		p.fail("its sets of characters are too large")
	}
	return class
}
