package protobuf

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"weir/internal/specimen"
)

type row struct {
	name string
	data []byte
	want string
}

func checkRows(t *testing.T, schema string, options Options, rows []row) {
	t.Helper()
	m, scratch := firstMessage(t, schema), new(Scratch)
	for _, r := range rows {
		if got := verdict(m.Check(r.data, options, scratch)); got != r.want {
			t.Errorf("%s:\n got %s\nwant %s", r.name, got, r.want)
		}
	}
}

var tooLong = append(bytes.Repeat([]byte{0xff}, 9), 2)

func TestOrder(t *testing.T) {
	line := sized(5, text(1, "sku"), varint(3, 2))
	checkRows(t, specimen.ProtobufSchema, Options{}, []row{
		{"every field at its default", nil, clean},
		{"negative int32", sized(5, varint(3, math.MaxUint64)), clean},
		{"open enum", varint(3, 99), clean},
		{"field that comes twice", join(text(1, "a"), text(1, "b")), clean},
		{"padded tag, length and value", []byte{0x8a, 0x80, 0, 0x81, 0, 'a', 0x10, 0x81, 0x80, 0}, clean},
		{"entry with neither key nor value", sized(9), clean},
		{"cut varint", join(line, text(1, "x"), line, line, sized(5, cut(varint(3, 300))), line), "$.lines[3].qty: int32 is cut short"},
		{"cut double", join(sized(5, cut(fixed64(4))), line), "$.lines[0].price: double is cut short"},
		{"cut string", join(sized(4, sized(4, cut(text(2, "oslo")))), line), "$.customer.address.city: string is cut short"},
		{"cut message", join(line, cut(line)), "$.lines[1]: message is cut short"},
		{"no length", join(line, tag(5, protowire.BytesType)), "$.lines[1]: message is cut short"},
		{"huge length", join(tag(1, protowire.BytesType), packed(math.MaxUint64)), "$.id: string is cut short"},
		{"cut tag", sized(4, []byte{0x80}), "$.customer: field tag is cut short"},
		{"long varint", join(tag(2, protowire.VarintType), tooLong), "$.placed_at: int64 has a varint of more than 64 bits"},
		{"field 0", []byte{0, 0}, "$: field tag has no valid number and wire type"},
		{"field 2^29", varint(1<<29, 0), "$: field tag has no valid number and wire type"},
		{"field 2^32 + 2", packed((1<<32+2)<<3, 0), "$: field tag has no valid number and wire type"},
		{"wire type 7", []byte{0x0f, 0}, "$: field tag has no valid number and wire type"},
		{"stray end of a group", tag(1, protowire.EndGroupType), "$: end-group tag matches no open group"},
		{"bad text", sized(4, text(2, "caf\xe9")), "$.customer.name: string is not valid UTF-8"},
		{"surrogate", text(1, "\xed\xa0\x80"), "$.id: string is not valid UTF-8"},
		{"bad key", sized(9, text(1, "\xff")), "$.attributes.*: string key is not valid UTF-8"},
		{"bad value", sized(9, text(1, "k"), text(2, "\xff")), "$.attributes.*: string is not valid UTF-8"},
		{"cut entry", cut(sized(9, text(1, "k"))), "$.attributes.*: map entry is cut short"},
		{"unknown field", join(line, sized(5, varint(77, 1))), "$.lines[1]: field 77 is not in the schema"},
		{"unknown field of an entry", sized(9, varint(3, 1)), "$.attributes.*: field 3 is not in the schema"},
		{"wrong wire type", sized(5, text(3, "2")), "$.lines[0].qty: int32 needs wire type VARINT, not LEN"},
		{"message as a group", group(4), "$.customer: message needs wire type LEN, not SGROUP"},
	})
}

func TestAllowedUnknownFieldsMustBeWellFormed(t *testing.T) {
	checkRows(t, specimen.ProtobufSchema, Options{AllowUnknownFields: true}, []row{
		{"each wire type", join(varint(20, 1), fixed32(21), fixed64(22), text(23, "\xff"), group(24, group(1, varint(2, 1)))), clean},
		{"cut", sized(4, cut(text(23, "abc"))), "$.customer: unknown field 23 is cut short"},
		{"open group", tag(24, protowire.StartGroupType), "$: group is cut short"},
		{"wrong wire type", varint(1, 1), "$.id: string needs wire type LEN, not VARINT"},
	})
}

func TestBadByteIsFoundAnywhereInTextOfAnyLength(t *testing.T) {
	m, scratch := firstMessage(t, proto3("message M { string s = 1; bytes b = 2; M m = 3; }")), new(Scratch)
	noise := sized(2, bytes.Repeat([]byte{0xff}, 20))
	for size := range 140 {
		for bad := -1; bad < size; bad++ {
			value := bytes.Repeat([]byte{'a'}, size)
			if bad >= 0 {
				value[bad] = 0x80
			}
			field := sized(1, value)
			for _, data := range [][]byte{field, join(field, noise), join(noise, sized(3, field))} {
				if fault := m.Check(data, Options{}, scratch); (fault == nil) != (bad < 0) {
					t.Fatalf("%x: %s", data, verdict(fault))
				}
			}
		}
	}
}

func TestRepeatedNumbers(t *testing.T) {
	schema := proto2(`message M { repeated int64 n = 1; repeated double d = 2 [packed = true]; repeated float f = 3; repeated E e = 4; }
		enum E { A = 1; B = 64; C = -1; }`)
	checkRows(t, schema, Options{}, []row{
		{"packed, unpacked and empty", join(varint(1, 1), sized(1, packed(1, math.MaxUint64)), sized(1), fixed64(2), fixed32(3)), clean},
		{"closed enum", join(sized(4, packed(1, 64, math.MaxUint64, math.MaxUint32)), varint(4, 64)), clean},
		{"cut varint", join(varint(1, 1), sized(1, packed(1, 300)), sized(1, cut(packed(5, 300))), fixed32(3)), "$.n[4]: int64 is cut short"},
		{"cut run", join(varint(1, 1), cut(sized(1, packed(1, 2)))), "$.n[1]: int64 is cut short"},
		{"cut double", join(fixed64(2), sized(2, make([]byte, 20))), "$.d[3]: double is cut short"},
		{"cut float", sized(3, make([]byte, 5)), "$.f[1]: float is cut short"},
		{"packed outside the enum", sized(4, packed(1, 64, 0)), "$.e[2]: value is not in the closed enum"},
		{"outside the enum", join(varint(4, 1), varint(4, 65)), "$.e[1]: value is not in the closed enum"},
		{"wrong wire type", join(fixed64(2), fixed32(2)), "$.d[1]: double needs wire type I64, not I32"},
	})
	for before := range 20 {
		ones, want := bytes.Repeat([]byte{1}, before), fmt.Sprintf("$.n[%d]: int64 has a varint of more than 64 bits", before)
		checkRows(t, schema, Options{}, []row{
			{"64 bits", sized(1, ones, packed(math.MaxUint64, math.MaxInt64), ones), clean},
			{"65 bits", sized(1, ones, tooLong, ones), want},
			{"11 bytes", sized(1, ones, []byte{0x80}, packed(math.MaxUint64), ones), want},
			{"endless", sized(1, ones, bytes.Repeat([]byte{0x80}, 40)), want},
		})
	}
}

func TestProto2(t *testing.T) {
	schema := proto2(`package p; message M {
		optional string s = 1; optional R r = 2; map<string, R> by_name = 3; oneof o { int32 a = 5; R b = 6; }
		repeated group G = 4 { required int32 x = 1; optional M m = 2; }
		extensions 100 to 199; }
		message R { required int32 x = 1; required int32 y = 536870911; }
		extend M { optional R more = 100; }`)
	x, y := varint(1, 1), varint(536870911, 1)
	checkRows(t, schema, Options{}, []row{
		{"text that proto2 does not check", text(1, "\xff"), clean},
		{"complete", join(sized(2, y, x), group(4, x, sized(2, group(4, x))), sized(100, x, y)), clean},
		{"two members of a oneof", join(varint(5, 1), sized(6, x, y)), clean},
		{"extension declared elsewhere", join(varint(101, 1), text(199, "\xff")), clean},
		{"past the extensions", varint(200, 1), "$: field 200 is not in the schema"},
		{"missing", sized(2, x, x), "$.r.y: required field is missing"},
		{"empty", sized(2), "$.r.x: required field is missing"},
		{"in two pieces", join(sized(2, x), sized(2, y)), "$.r.y: required field is missing"},
		{"missing in a group", join(group(4, x), group(4, sized(2, group(4, x)))), "$.g[1].x: required field is missing"},
		{"missing in an extension", sized(100, x), `$["p.more"].y: required field is missing`},
		{"entry with no value", sized(3, text(1, "k")), "$.by_name.*: map entry has no value, though its type has required fields"},
		{"open group", cut(group(4, x)), "$.g[0]: group is cut short"},
		{"group closed by another", join(cut(group(4, x)), tag(5, protowire.EndGroupType)), "$.g[0]: end-group tag matches no open group"},
		{"group closed in a message", group(4, x, sized(2, tag(4, protowire.EndGroupType))), "$.g[0].m: end-group tag matches no open group"},
	})
}

func TestEachOfManyRequiredFieldsIsMissed(t *testing.T) {
	const count = 130
	var declared string
	var fields [][]byte
	for n := 1; n <= count; n++ {
		declared += fmt.Sprintf("required bool f%d = %d;", n, n)
		fields = append(fields, varint(n, 1))
	}
	inner := sized(200, fields...)
	rows := []row{{"all", join(inner, join(fields...)), clean}}
	for i := range count {
		rows = append(rows, row{"all but one", join(join(fields[:i]...), inner, join(fields[i+1:]...)), fmt.Sprintf("$.f%d: required field is missing", i+1)})
	}
	checkRows(t, proto2("message M { optional M m = 200;"+declared+"}"), Options{}, rows)
}

func TestEditions(t *testing.T) {
	for _, year := range []string{"2023", "2024"} {
		checkRows(t, `edition = "`+year+`"; option features = { message_encoding: DELIMITED [pb.java] { legacy_closed_enum: true } };
			message M { string checked = 1; string raw = 2 [features.utf8_validation = NONE];
				R delimited = 3; R sized = 4 [features.message_encoding = LENGTH_PREFIXED]; map<string, R> by_name = 5;
				Open open = 6; Closed closed = 7; map<string, string> raws = 8 [features.utf8_validation = NONE];
				int32 implicit = 9 [features.field_presence = IMPLICIT]; extensions 10; }
			message R { int32 x = 1 [features.field_presence = LEGACY_REQUIRED]; }
			enum Open { A = 0; } enum Closed { option features.enum_type = CLOSED; B = 1; }
			extend M { string more = 10; }`, Options{}, []row{
			{"valid", join(text(2, "\xff"), group(3, varint(1, 0)), sized(4, varint(1, 0)), sized(5, sized(2, varint(1, 0))),
				varint(6, 9), varint(7, 1), sized(8, text(1, "\xff"), text(2, "\xff")), varint(9, 0)), clean},
			{"text", text(1, "\xff"), "$.checked: string is not valid UTF-8"},
			{"text in an extension", text(10, "\xff"), "$.more: string is not valid UTF-8"},
			{"presence", group(3), "$.delimited.x: required field is missing"},
			{"encoding", sized(3), "$.delimited: group needs wire type SGROUP, not LEN"},
			{"enum", varint(7, 0), "$.closed: value is not in the closed enum"},
		})
	}
}

func TestPromise8Bounded_NestingHasALimit(t *testing.T) {
	m := firstMessage(t, proto2("message M { optional M m = 1; optional group G = 2 { optional M m = 1; } }"))
	nested := func(levels int, wrap func(int, ...[]byte) []byte, number int) (data []byte) {
		for range levels - 1 {
			data = wrap(number, data)
		}
		return data
	}
	for limit, options := range map[int]Options{DefaultMaxDepth: {}, 1: {MaxDepth: 1}, 7: {MaxDepth: 7}} {
		options.AllowUnknownFields = true
		if fault := m.Check(nested(limit, sized, 1), options, new(Scratch)); fault != nil {
			t.Errorf("%d levels: %s", limit, verdict(fault))
		}
		endless := bytes.Repeat(tag(9, protowire.StartGroupType), 1<<20)
		for _, data := range [][]byte{nested(limit+1, sized, 1), nested(limit+1, group, 9), endless} {
			scratch := new(Scratch)
			if got := verdict(m.Check(data, options, scratch)); !strings.HasSuffix(got, fmt.Sprintf("deeper than %d levels", limit)) || len(scratch.frames) >= limit {
				t.Errorf("limit %d: %s, after %d frames", limit, got, len(scratch.frames))
			}
		}
	}
}

func TestPromise7PayloadsStayPrivate_FaultsHoldNoValueOrKey(t *testing.T) {
	m := firstMessage(t, proto2("message M { map<string, E> by_name = 1; map<int32, M> by_id = 2; } enum E { A = 0; }"))
	for _, data := range [][]byte{
		sized(1, text(1, "secret"), varint(2, 4711)),
		sized(1, text(1, "secret"), text(2, "secret")),
		sized(2, varint(1, 4711), sized(2, cut(text(1, "secret!")))),
	} {
		if got := verdict(m.Check(data, Options{}, new(Scratch))); got == clean || strings.Contains(got, "secret") || strings.Contains(got, "4711") {
			t.Errorf("%x: %s", data, got)
		}
	}
}
