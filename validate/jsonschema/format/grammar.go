package format

import (
	"fmt"
	"strings"
)

const (
	hex     = `[0-9A-Fa-f]`
	percent = `%` + hex + `{2}`

	octet = `(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	ipv4  = octet + `(\.` + octet + `){3}`

	// RFC 1123 and RFC 5321.
	label     = `[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?`
	atom      = "[\\w!#$%&'*+/=?^`{|}~-]+"
	localPart = atom + `(\.` + atom + `)*|"([ !#-\[\]-~]|\\[ -~])*"`

	// RFC 3339, appendix A.
	durationTime = `T(\d+H(\d+M(\d+S)?)?|\d+M(\d+S)?|\d+S)`
	duration     = `P((\d+Y(\d+M(\d+D)?)?|\d+M(\d+D)?|\d+D)(` + durationTime + `)?|` + durationTime + `|\d+W)`

	// RFC 6901.
	jsonPointer = `(/([^~/]|~[01])*)*`

	// RFC 3987.
	international = `\xA0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF\u{10000}-\u{EFFFD}`
	private       = `\uE000-\uF8FF\u{F0000}-\u{10FFFD}`

	// RFC 6570.
	variable    = `(\w|` + percent + `)(\.?(\w|` + percent + `))*(:[1-9]\d{0,3}|\*)?`
	uriTemplate = `([!#$&-;=?-\[\]_a-z~` + international + private + `]|` + percent +
		`|\{[+#./;?&=,!@|]?` + variable + `(,` + variable + `)*\})*`
)

// ipv6 follows RFC 3986: eight groups, or fewer around one "::".
func ipv6() string {
	const group, lastTwo = hex + `{1,4}`, `(` + hex + `{1,4}:` + hex + `{1,4}|` + ipv4 + `)`
	upTo := func(groups int) string { return fmt.Sprintf(`((%s:){0,%d}%[1]s)?::`, group, groups-1) }
	heads := []string{`(` + group + `:){6}`, `::(` + group + `:){5}`}
	for before := 1; before <= 5; before++ {
		heads = append(heads, fmt.Sprintf(`%s(%s:){%d}`, upTo(before), group, 5-before))
	}
	return `((` + strings.Join(heads, "|") + `)` + lastTwo + `|` + upTo(6) + group + `|` + upTo(7) + `)`
}

// uri follows RFC 3986, with more characters allowed everywhere and in the query.
func uri(more, moreInQuery string, mayBeRelative bool) string {
	const plain = `\w.~!$&'()*+,;=\-`
	char := func(also string) string { return `([` + plain + more + also + `]|` + percent + `)` }
	host := `(\[(` + ipv6() + `|[vV]` + hex + `+\.[` + plain + `:]+)\]|` + char("") + `*)`
	segments := `(/` + char(":@/") + `*)?`
	rooted := `//(` + char(":") + `*@)?` + host + `(:\d*)?` + segments + `|/(` + char(":@") + `+` + segments + `)?`
	scheme := `[A-Za-z][A-Za-z0-9+.-]*:`
	start := scheme + `(` + rooted + `|` + char(":@") + `+` + segments + `)?`
	if mayBeRelative {
		start = `(` + scheme + `)?(` + rooted + `)?|(` + scheme + char(":@") + `+|` + char("@") + `+)` + segments
	}
	return `(` + start + `)(\?` + char(":@/?"+moreInQuery) + `*)?(#` + char(":@/?") + `*)?`
}
