package protobuf

import (
	"bytes"
	"encoding/binary"
	"testing"

	"weir/internal/specimen"
	"weir/validate/payload"
)

func indexes(path ...int64) []byte {
	data := binary.AppendVarint(nil, int64(len(path)))
	for _, index := range path {
		data = binary.AppendVarint(data, index)
	}
	return data
}

var nestedSchema = proto3(`package p; enum E { Z = 0; }
	message A { enum F { Y = 0; } message B {} message C { message D {} } } message G {}`)

func TestSelect(t *testing.T) {
	program := mustCompile(t, nestedSchema)
	for data, want := range map[string]string{
		"\x00": "p.A", "\x02\x00": "p.A", "\x80\x00": "p.A", "\x02\x02": "p.G", "\x04\x00\x02": "p.A.C", "\x06\x00\x02\x00": "p.A.C.D",
	} {
		m, rest, fault := program.Select([]byte(data + "rest"))
		if fault != nil || m.Name() != want || string(rest) != "rest" || m.Other() != nil {
			t.Errorf("%x: %v, %q, %s; want %s", data, m, rest, verdict(fault), want)
		}
	}
	for data, want := range map[string]string{
		"": malformedIndexes, "\x02": malformedIndexes, "\x04\x00": malformedIndexes, "\x80": malformedIndexes,
		"\x01\x00": malformedIndexes, "\x02\x01": malformedIndexes, string(tooLong): malformedIndexes,
		"\x02\x04": noSuchMessage, "\x04\x02\x00": noSuchMessage,
		string(binary.AppendVarint(nil, 1<<40)) + "\x00\x00\x00": noSuchMessage,
	} {
		if _, _, fault := program.Select([]byte(data)); verdict(fault) != "$: "+want {
			t.Errorf("%x: %s, want %s", data, verdict(fault), want)
		}
	}
	if _, _, fault := mustCompile(t, proto3("enum E { Z = 0; }")).Select([]byte{0}); fault == nil {
		t.Error("a schema with no message has a first one")
	}
}

func TestMessageByName(t *testing.T) {
	program := mustCompile(t, nestedSchema)
	for name, want := range map[string]string{"": "p.A", "p.G": "p.G", ".p.A.C.D": "p.A.C.D", "G": "", "p.E": ""} {
		if m, found := program.Message(name); found != (want != "") || found && m.Name() != want {
			t.Errorf("%q: %v, want %q", name, m, want)
		}
	}
}

func TestWritersCountMapEntriesBothWays(t *testing.T) {
	const nested = "message A { int32 a = 1; } message B { string b = 2; message C { bool c = 3; } }"
	short := proto3("message M { map<string, string> tags = 1;" + nested + "}")
	spelledOut := proto3(`message M { repeated .M.TagsEntry tags = 1;
		message TagsEntry { option map_entry = true; string key = 1; string value = 2; }` + nested + "}")
	a, b, c := varint(1, 1), text(2, "b"), varint(3, 1)
	for schema, names := range map[string][2]string{
		short: {"M.B", "M.A"}, spelledOut: {"M.A", "M.B"}, newOracle(t, short).base64: {"M.A", "M.B"},
	} {
		program := mustCompile(t, schema)
		for _, r := range []struct {
			indexes, data []byte
			valid         bool
		}{
			{indexes(0, 0), a, true}, {indexes(0, 1), b, true}, {indexes(0, 1, 0), c, true}, // entries not counted
			{indexes(0, 1), a, true}, {indexes(0, 2), b, true}, {indexes(0, 2, 0), c, true}, // entries counted
			{indexes(0, 0), b, false}, {indexes(0, 2), a, false}, {indexes(0, 1), join(a, b), false},
		} {
			m, _, fault := program.Select(r.indexes)
			if fault != nil || (m.Check(r.data, Options{}, new(Scratch)) == nil) != r.valid {
				t.Errorf("%x then %x: valid should be %v\n%s", r.indexes, r.data, r.valid, schema)
			}
		}
		if m, _, _ := program.Select(indexes(0, 1)); m.Name() != names[0] || m.Other().Name() != names[1] {
			t.Errorf("[0, 1] is %s or else %s, want %v", m.Name(), m.Other().Name(), names)
		}
	}
}

func TestFileThatOnlyImportsPubliclyStandsForItsImport(t *testing.T) {
	program := mustCompile(t, proto3(`import public "a.proto";`), payload.Source{Name: "a.proto", Text: nestedSchema})
	if m, _, fault := program.Select(indexes(1)); fault != nil || m.Name() != "p.G" {
		t.Errorf("%v, %s", m, verdict(fault))
	}
}

func TestIndexesLeftOut(t *testing.T) {
	program, scratch := mustCompile(t, specimen.ProtobufSchema), new(Scratch)
	order := specimen.NewOrder(1, 2).Protobuf()
	for _, r := range []struct {
		data    []byte
		leftOut bool
	}{
		{order, true}, {nil, true}, {varint(2, 1), true}, {fixed64(6), true}, {sized(5, varint(3, 1)), true}, {varint(1, 0), true},
		{join([]byte{0}, cut(order)), false}, {join(indexes(9), order), false}, {join(indexes(1), order), false},
	} {
		m, rest, fault := program.Select(r.data)
		if fault == nil && m.Check(rest, Options{}, scratch) == nil {
			t.Errorf("%x passes", r.data)
		}
		if program.IndexesLeftOut(r.data, Options{}, scratch) != r.leftOut {
			t.Errorf("%x: left out should be %v", r.data, r.leftOut)
		}
	}
}

func FuzzSelect(f *testing.F) {
	program, file := mustCompile(f, nestedSchema), newOracle(f, nestedSchema).file
	for _, seed := range [][]byte{{0}, {1}, indexes(0, 1, 0), indexes(1, 5), tooLong} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		reader, siblings, want := bytes.NewReader(data), file.Messages(), ""
		count, err := binary.ReadVarint(reader)
		if err == nil && count == 0 {
			want = "p.A"
		}
		for ; err == nil && count > 0; count-- {
			index, err := binary.ReadVarint(reader)
			if want = ""; err != nil || index < 0 || index >= int64(siblings.Len()) {
				break
			}
			want, siblings = string(siblings.Get(int(index)).FullName()), siblings.Get(int(index)).Messages()
		}
		m, rest, fault := program.Select(data)
		if (fault != nil) != (want == "") || fault == nil && (m.Name() != want || len(rest) != reader.Len()) {
			t.Errorf("%x: %v, %s; want %q", data, m, verdict(fault), want)
		}
	})
}
