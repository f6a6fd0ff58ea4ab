package avro_test

import (
	"bytes"
	"math"
	"math/big"
	"strings"
	"testing"

	"weir/validate/avro"
)

type checkCase struct {
	schema string
	data   []byte
	want   string // the path after its $, and the reason; empty if clean
}

func padded(n int) []byte { return append(bytes.Repeat([]byte{0x80}, n-1), 0) }

const someUUID = "123e4567-E89B-12d3-a456-426614174000"

var (
	threeSymbols = with(enum(3), `"name":"E"`)
	fixedDecimal = with(fixed("D", 2), `"logicalType":"decimal","precision":4`)
)

var scalarCases = []checkCase{
	{`"null"`, nil, ""},
	{fixed("Nothing", 0), nil, ""},
	{`"boolean"`, []byte{1}, ""},
	{`"boolean"`, []byte{2}, ": boolean is neither 0 nor 1"},
	{`"int"`, long(math.MaxInt32), ""},
	{`"int"`, long(math.MinInt32), ""},
	{`"int"`, padded(5), ""},
	{`"int"`, padded(6), ": int does not fit in 32 bits"},
	{`"int"`, padded(9), ": int does not fit in 32 bits"},
	{`"int"`, long(math.MaxInt32 + 1), ": int does not fit in 32 bits"},
	{`"int"`, long(math.MinInt32 - 1), ": int does not fit in 32 bits"},
	{`"long"`, long(math.MinInt64), ""},
	{`"long"`, long(1 << 60), ""},
	{`"long"`, padded(11), ": long does not fit in 64 bits"},
	{`"long"`, append(bytes.Repeat([]byte{0xff}, 9), 2), ": long does not fit in 64 bits"},
	{`"bytes"`, text("\xff"), ""},
	{`"bytes"`, long(-1), ": bytes has a negative or malformed length"},
	{`"bytes"`, long(math.MaxInt64), ": bytes is cut short"},
	{`"string"`, padded(2), ""},
	{`"string"`, text("胡桃木 desk"), ""},
	{`"string"`, text("\xed\xa0\x80"), ": string is not UTF-8"},
	{`"string"`, long(-1), ": string has a negative or malformed length"},
	{threeSymbols, long(2), ""},
	{threeSymbols, long(3), ": enum index is out of range"},
	{threeSymbols, long(-1), ": enum index is out of range"},
	{threeSymbols, long(1 << 32), ": enum index is out of range"},
	{with(enum(100), `"name":"E"`), long(99), ""},
	{fixed("F", 1000), zeros(1000), ""},

	{logical("string", "uuid"), text(someUUID), ""},
	{logical("string", "uuid"), text(""), ": uuid is not 8-4-4-4-12 hexadecimal digits"},
	{logical("string", "uuid"), text(someUUID + "0"), ": uuid is not 8-4-4-4-12 hexadecimal digits"},
	{logical("int", "time-millis"), long(86_399_999), ""},
	{logical("int", "time-millis"), long(86_400_000), ": time-millis is not a time of day"},
	{logical("int", "time-millis"), long(-1), ": time-millis is not a time of day"},
	{logical("long", "time-micros"), long(86_399_999_999), ""},
	{logical("long", "time-micros"), long(86_400_000_000), ": time-micros is not a time of day"},
	{decimal(2), blob([]byte{0, 0, 99}), ""},
	{decimal(2), blob([]byte{100}), ": decimal has more digits than its precision allows"},
	{decimal(2), blob(nil), ": decimal is empty"},
	{decimal(math.MaxInt32), blob(bytes.Repeat([]byte{7}, 5000)), ""},
	{decimal(1001), blob(twosComplement(new(big.Int).Sub(powerOfTen(1001), big.NewInt(1)), 500)), ""},
	{decimal(1001), blob(twosComplement(powerOfTen(1004), 500)), ": decimal has more digits than its precision allows"},
	{fixedDecimal, twosComplement(big.NewInt(-9999), 2), ""},
	{fixedDecimal, twosComplement(big.NewInt(-10000), 2), ": decimal has more digits than its precision allows"},
	{logical("bytes", "big-decimal"), blob(join(text("\x01"), long(-2))), ""},
	{logical("bytes", "big-decimal"), blob(text("\x01")), ": big-decimal is not an unscaled value followed by a scale"},
	{logical("bytes", "big-decimal"), blob(join(text(""), long(2))), ": big-decimal is not an unscaled value followed by a scale"},
	{logical("bytes", "big-decimal"), blob(join(text("\x01"), zeros(2))), ": big-decimal is not an unscaled value followed by a scale"},
	{with(fixed("F", 12), `"logicalType":"duration"`), bytes.Repeat([]byte{0xff}, 12), ""},

	// Invalid and unknown logical types leave the underlying type.
	{logical("bytes", "decimal"), blob(nil), ""},
	{decimal(0), blob(nil), ""},
	{with(decimal(2), `"scale":3`), blob(nil), ""},
	{with(logical("bytes", "decimal"), `"precision":"2"`), blob(nil), ""},
	{with(fixed("D", 3), `"logicalType":"decimal","precision":7`), []byte{0x7f, 0, 0}, ""},
	{with(fixed("F", 3), `"logicalType":"duration"`), zeros(3), ""},
	{logical("long", "time-millis"), long(-1), ""},
	{logical("bytes", "uuid"), text("no"), ""},
	{logical("string", "colour"), text("\xff"), ": string is not UTF-8"},
}

var nestedCases = []checkCase{
	{`["null","double"]`, long(2), ": union index is out of range"},
	{`["string","null"]`, long(-1), ": union index is out of range"},
	{`["null","int"]`, long(2), ": union index is out of range"},
	{`["null","boolean"]`, long(2), ": union index is out of range"},
	{`["null","double"]`, padded(2), ""},
	{`["null","string"]`, padded(2), ""},
	{`["string","null"]`, join(padded(2), text("a")), ""},
	{`["null","int","string"]`, long(3), ": union index is out of range"},
	{`["null",` + record("Empty") + `]`, long(1), ""},
	{`[]`, long(0), ": union index is out of range"},
	{arrayOf(`"int"`), join(long(1), long(5), long(-2), blob(zeros(2)), padded(2)), ""},
	{arrayOf(`"int"`), join(long(-2), long(1), zeros(3)), ": array has a block whose stated size is wrong"},
	{arrayOf(`"int"`), join(long(-2), long(3), zeros(3)), ": array has a block whose stated size is wrong"},
	{arrayOf(`"int"`), join(long(-2), long(-2), zeros(3)), ": array has a block whose stated size is wrong"},
	{arrayOf(`"int"`), padded(11), ": array has a malformed block count"},
	{arrayOf(`"null"`), join(long(-7), long(0), long(0)), ""},
	{arrayOf(`"null"`), join(long(math.MinInt64), long(0), long(0)), ": array has more than 2147483639 items"},
	{arrayOf(`"float"`), join(long(3), zeros(12), long(0)), ""},
	{arrayOf(`"boolean"`), []byte{4, 0, 0, 6, 0, 9, 0, 0}, "[3]: boolean is neither 0 nor 1"},
	{mapOf(`"null"`), join(long(1), text("\xff"), long(0)), ".*: map key is not UTF-8"},
	{mapOf(`"int"`), join(long(2), text("k"), long(1), text("k"), long(2), long(0)), ""},
	{mapOf(record("R", `"float"`, arrayOf(`"int"`))), join(long(1), text("k"), zeros(4), long(1), long(1<<40), zeros(2)),
		".*.f1[0]: int does not fit in 32 bits"},
}

// Which ops check a value depends on how near the ends of the data it lies, and on whether it is optional.
func (c checkCase) runEverywhere(t *testing.T) {
	t.Helper()
	c.run(t)
	settings := []checkCase{c}
	if c.schema[0] != '[' && c.schema != `"null"` {
		settings = append(settings,
			checkCase{`["null",` + c.schema + `]`, join(long(1), c.data), c.want},
			checkCase{`[` + c.schema + `,"null"]`, join(long(0), c.data), c.want},
			checkCase{`[` + c.schema + `,"null"]`, long(1), ""},
			checkCase{`["null","float",` + c.schema + `]`, join(long(2), c.data), c.want})
	}
	for _, s := range settings {
		if s.want != "" {
			s.want = ".f1" + s.want
		}
		for _, margins := range [][2]int{{0, 0}, {20, 0}, {0, 20}} {
			schema := record("Around", fixed("Before", margins[0]), s.schema, fixed("After", margins[1]))
			checkCase{schema, join(zeros(margins[0]), s.data, zeros(margins[1])), s.want}.run(t)
		}
	}
}

func (c checkCase) run(t *testing.T) {
	t.Helper()
	if got := strings.TrimPrefix(verdict(compile(t, c.schema), c.data), "$"); got != c.want {
		t.Errorf("%.60x under %.400s\n got %q\nwant %q", c.data, c.schema, got, c.want)
	}
}

func TestEachTypeTakesItsValuesAndNoOthers(t *testing.T) {
	for _, c := range append(scalarCases, nestedCases...) {
		c.runEverywhere(t)
	}
}

func TestDataMustEndWithTheValue(t *testing.T) {
	for _, c := range []checkCase{
		{`"null"`, zeros(1), ": bytes are left over after the value"},
		{`"double"`, zeros(9), ": bytes are left over after the value"},
		{`"int"`, nil, ": int is cut short"},
		{`["null","double"]`, nil, ": union is cut short"},
		{`["null","double"]`, join(long(1), zeros(7)), ": double is cut short"},
		{record("R", `"float"`, `"double"`, `"int"`), zeros(4), ".f1: double is cut short"},
		{record("R", `"float"`, `"double"`, `"int"`), zeros(12), ".f2: int is cut short"},
		{arrayOf(`"float"`), join(long(9), zeros(10)), "[2]: float is cut short"},
		{arrayOf(`"float"`), join(long(1), zeros(4)), ": array is cut short"},
	} {
		c.run(t)
	}
}

func TestEveryByteOfAStringIsChecked(t *testing.T) {
	for size := 1; size < 70; size++ {
		for at := range size {
			content := bytes.Repeat([]byte{'a'}, size)
			content[at] = 0x80
			checkCase{`"string"`, blob(content), ": string is not UTF-8"}.runEverywhere(t)
		}
	}
}

func TestEveryByteOfAUUIDIsChecked(t *testing.T) {
	program := compile(t, logical("string", "uuid"))
	for at := range len(someUUID) {
		allowed := "0123456789abcdefABCDEF"
		if someUUID[at] == '-' {
			allowed = "-"
		}
		for b := range 256 {
			uuid := []byte(someUUID)
			uuid[at] = byte(b)
			if got := verdict(program, blob(uuid)); (got == "") != (strings.IndexByte(allowed, byte(b)) >= 0) {
				t.Errorf("%q got %q", uuid, got)
			}
		}
	}
}

func TestDecimalPrecisionIsExact(t *testing.T) {
	for precision := 1; precision <= 1000; precision++ {
		program := compile(t, decimal(precision))
		for offset := int64(-2); offset <= 1; offset++ {
			number := new(big.Int).Add(powerOfTen(precision), big.NewInt(offset))
			for _, signed := range []*big.Int{number, new(big.Int).Neg(number)} {
				if got := verdict(program, blob(twosComplement(signed, number.BitLen()/8+1))); (got == "") != (offset < 0) {
					t.Errorf("10^%d%+d with sign %d got %q", precision, offset, signed.Sign(), got)
				}
			}
		}
	}
}

func TestPromise7PayloadsStayPrivate_AvroFaultsDependOnNoValue(t *testing.T) {
	program := compile(t, mapOf(record("R", threeSymbols, `"string"`, logical("string", "uuid"))))
	entry := func(key string, fields ...[]byte) []byte { return join(long(1), text(key), join(fields...), long(0)) }
	for _, twins := range [][2][]byte{
		{entry("ann", long(41)), entry("robert", long(5000))},
		{entry("ann", long(0), long(4111)), entry("robert", long(1), long(777))},
		{entry("ann", long(0), text("one\xff")), entry("robert", long(1), text("\xfeanother"))},
		{entry("ann", long(0), text(""), text("secret")), entry("robert", long(1), text(""), text("password"))},
	} {
		if one, other := verdict(program, twins[0]), verdict(program, twins[1]); one == "" || one != other {
			t.Errorf("the same fault in different values reads %q and %q", one, other)
		}
	}
}

func TestCleanRecordsAllocateNothing(t *testing.T) {
	check := func(schema string, records ...[]byte) {
		program := compile(t, schema)
		allocations := testing.AllocsPerRun(1, func() {
			for _, record := range records {
				var scratch avro.Scratch
				if fault := program.Check(record, depthLimit, &scratch); fault != nil {
					t.Fatal(fault.Path(), fault.Reason)
				}
			}
		})
		if allocations > 0 {
			t.Errorf("%v allocations under %.200s", allocations, schema)
		}
	}
	for _, w := range workloads() {
		records, _ := w.records(20)
		check(w.schema, records...)
	}
	for _, c := range append(scalarCases, nestedCases...) {
		if c.want == "" {
			check(c.schema, c.data)
		}
	}
}
