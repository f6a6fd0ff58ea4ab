package protobuf

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"weir/internal/specimen"
	"weir/validate/payload"
)

var one = varint(1, 1)

// acceptedSchemas break protoc's rules or its parser's, with no bearing on the wire. Each passes its data.
var acceptedSchemas = []struct {
	name, schema string
	data         []byte
}{
	{"Confluent's options with no import", proto3(`option (confluent.file_meta) = { doc: "d" };
		message M { option (confluent.message_meta).tags = "a";
		int32 a = 1 [(confluent.field_meta) = { params: [{ key: "connect.type", value: "int8" }], tags: ["PII"] }, (.confluent.field_meta).doc = "d"]; }`), one},
	{"Confluent's options with the import", proto3(`import "confluent/meta.proto"; message M { int32 a = 1 [(confluent.field_meta).tags = "PII"]; }`), one},
	{"unknown options", proto3(`option colour = RED; option java_package = 1; message M { int32 a = 1 [(x.y).z = 1, packed = true, lazy = 3]; }`), one},
	{"import for options that is not supplied", proto3(`import "validate/validate.proto"; message M { int32 a = 1 [(validate.rules).int32.gt = 0]; }`), one},
	{"options declared with no import", proto3(`extend google.protobuf.FieldOptions { string tag = 5000; } message M { int32 a = 1; }`), one},
	{"list as an option's value", proto3(`option (a) = ["x", "y"]; message M { int32 a = 1 [(b) = [1, 2], (c) = { d: "]" }]; }`), one},
	{"unknown escape in an option", proto3(`message M { int32 a = 1 [(rule).pattern = "^\d+\.$"]; /* " */ }`), one},
	{"JSON names that clash", proto3(`message M { int32 foo_bar = 1; int32 fooBar = 2; int32 c = 3 [json_name = "fooBar"]; }`), one},
	{"enums that break the rules", proto3(`message M { E e = 1; } enum E { A = 1; B = 1; e_a = 2; } enum F { option allow_alias = true; A = 0; }`), one},
	{"bad default", proto2(`message M { optional int32 a = 1 [default = "x"]; }`), one},
	{"reservations", proto3(`message M { int32 a = 1; reserved 1, 1 to 5; reserved "a", "a"; int32 b = 19001; }`), varint(19001, 1)},
	{"empty blocks", proto2(`message M { optional int32 a = 1; oneof o {} extensions 5 to 9, 7 to 20; } extend M {}`), varint(20, 1)},
	{"service of unknown types", proto3(`message M { int32 a = 1; } service S { rpc Do(X) returns (Y) { option (http) = { get: "/" }; } }`), one},
	{"import given twice", proto3(`import "google/protobuf/empty.proto"; import "google/protobuf/empty.proto"; message M { google.protobuf.Empty a = 1; }`), sized(1)},
	{"braces in a comment", proto3("message M { int32 a = 1; } //" + strings.Repeat("{", 200)), one},
	{"no syntax", "\ufeffmessage M { optional int32 a = 1; }", one},
	{"entry spelled out under another name", proto3(`message M { repeated tagsEntry tags = 1;
		message tagsEntry { option map_entry = true; string key = 1; int32 value = 2; } }`), sized(1, varint(2, 1))},
	{"message set", proto2(`message M { option message_set_wire_format = true; extensions 4 to max; }`), group(1, varint(2, 7), sized(3))},
	{"edition 2024", `// 2024
		edition = '2024'; import option "options.proto"; option features.enforce_naming_style = STYLE_LEGACY;
		export message M { local /* c */ enum E { A = 0; } E local = 1; export export = 2 [features.message_encoding = DELIMITED]; }
		local message export {}`, join(one, group(2))},
}

func TestSchemasThatRegistriesAccept(t *testing.T) {
	for _, r := range acceptedSchemas {
		t.Run(r.name, func(t *testing.T) {
			checkRows(t, r.schema, Options{}, []row{{"valid", r.data, clean}})
			if firstMessage(t, r.schema).Check(cut(r.data), Options{}, new(Scratch)) == nil {
				t.Error("it passes when cut short")
			}
		})
	}
}

func TestRefusedSchemas(t *testing.T) {
	for schema, want := range map[string]string{
		proto3("message M {\n int32 a = ; }"):                       "schema:2:12: syntax error",
		proto3(`message M { int32 a = 1 [(x) = { ]; }`):             "syntax error",
		`{"type": "record"}`:                                        "syntax error",
		"////":                                                      "neither .proto text nor a base64",
		`syntax = "proto4";`:                                        `must be "proto2" or "proto3"`,
		`edition = "2031";`:                                         `"2031"`,
		proto3("message M { N n = 1; }"):                            `M: field n: type "N" is not declared`,
		proto3(`import "n.proto"; message M { N n = 1; }`):          `a reference for its imports ["n.proto"]`,
		proto3("message M { int32 a = 1; bool b = 1; }"):            "fields a and b share the number 1",
		proto3("message M { int32 a = 4294967297; }"):               "higher than max",
		proto3("message M {} enum M { A = 0; }"):                    "M is declared twice",
		proto3("message " + strings.Repeat("M", 2000) + " {}"):      "longer than 1024 bytes",
		strings.Repeat("message M {", 40) + strings.Repeat("}", 40): "nesting depth",
		"option (a) = " + strings.Repeat("{a <a", 5000):             "deeper than 100 levels",
	} {
		if _, err := Compile(schema, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: %v, want %s", schema, err, want)
		}
	}
}

func TestImportsAreNeverReadFromDisk(t *testing.T) {
	t.Chdir(t.TempDir())
	path, _ := filepath.Abs("n.proto")
	if err := os.WriteFile(path, []byte(proto3("message N {}")), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"n.proto", path, "confluent/../n.proto"} {
		if _, err := Compile(proto3(fmt.Sprintf("import %q; message M { N n = 1; }", name)), nil); err == nil {
			t.Errorf("%s was read", name)
		}
	}
}

func TestBuiltInImports(t *testing.T) {
	types := map[string]string{
		"confluent/meta.proto": "confluent.Meta", "confluent/type/decimal.proto": "confluent.type.Decimal",
		"confluent/types/decimal.proto": "confluent.type.Decimal", "confluent/type/variant.proto": "confluent.type.Variant",
	}
	for folder, names := range map[string]string{
		"protobuf": "any:Any api:Api descriptor:FileDescriptorSet duration:Duration empty:Empty field_mask:FieldMask " +
			"source_context:SourceContext struct:Struct timestamp:Timestamp type:Type wrappers:BoolValue",
		"type": "calendar_period:CalendarPeriod color:Color date:Date datetime:DateTime dayofweek:DayOfWeek decimal:Decimal expr:Expr " +
			"fraction:Fraction interval:Interval latlng:LatLng localized_text:LocalizedText money:Money month:Month " +
			"phone_number:PhoneNumber postal_address:PostalAddress quaternion:Quaternion timeofday:TimeOfDay",
	} {
		for pair := range strings.FieldsSeq(names) {
			file, name, _ := strings.Cut(pair, ":")
			types["google/"+folder+"/"+file+".proto"] = "google." + folder + "." + name
		}
	}
	for file, name := range types {
		checkRows(t, proto3(fmt.Sprintf("import %q; message M { repeated %s x = 1; }", file, name)), Options{}, []row{{file, sized(1), clean}})
	}
	descriptor, _ := proto.Marshal(protodesc.ToFileDescriptorProto(descriptorpb.File_google_protobuf_descriptor_proto))
	checkRows(t, proto3(`import "google/protobuf/descriptor.proto"; import "google/protobuf/timestamp.proto";
		message M { google.protobuf.FileDescriptorProto file = 1; google.protobuf.Timestamp at = 2; }`), Options{}, []row{
		{"a real message", sized(1, descriptor), clean},
		{"a bad one", sized(2, fixed64(1)), "$.at.seconds: int64 needs wire type VARINT, not I64"},
	})
}

func TestReferences(t *testing.T) {
	shared := proto2("package a; message Id { optional int32 n = 1; extensions 9; }")
	refs := []payload.Source{
		{Name: "shared.proto", Text: newOracle(t, shared).base64},
		{Name: "copy/shared.proto", Text: shared},
		{Name: "hidden.proto", Text: proto3("package a.b; message Id { string s = 1; }")},
		{Name: "left.proto", Text: proto3(`package a; import public "shared.proto"; import "hidden.proto"; message Left { b.Id id = 1; }`)},
		{Name: "right.proto", Text: proto2(`package c; import "shared.proto"; import "right.proto"; import "copy/shared.proto";
			message Right { optional a.Id id = 1; } extend a.Id { optional bool flag = 9; }`)},
		{Name: "google/type/date.proto", Text: proto3("package google.type; message Date { string iso = 1; }")},
		{Name: "unused.proto", Text: "not a schema"},
	}
	m := firstMessage(t, proto3(`package a.b; import "left.proto"; import "right.proto"; import "google/type/date.proto";
		message M { Left left = 1; c.Right right = 2; Id id = 3; google.type.Date date = 4; }`), refs...)
	for _, r := range []row{
		{"valid", join(sized(1, sized(1, text(1, "s"))), sized(2, sized(1, one, varint(9, 1))), sized(3, one), sized(4, text(1, "s"))), clean},
		{"type of an import that is not public", sized(3, text(1, "s")), "$.id.n: int32 needs wire type VARINT, not LEN"},
		{"extension from another file", sized(3, fixed32(9)), `$.id["c.flag"]: bool needs wire type VARINT, not I32`},
	} {
		if got := verdict(m.Check(r.data, Options{}, new(Scratch))); got != r.want {
			t.Errorf("%s: %s, want %s", r.name, got, r.want)
		}
	}
}

func TestPromise8Bounded_ProgramsAreSmall(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for schema, most := range map[string]int{
		specimen.ProtobufSchema: 4000,
		proto3(`import "google/protobuf/descriptor.proto"; message M { int32 a = 1; int32 b = 2000; int32 c = 536870911; }`): 1000,
	} {
		mustCompile(t, schema)
		programs, before := make([]*Program, 100), heap()
		for i := range programs {
			programs[i] = mustCompile(t, schema)
		}
		size := (heap() - before) / len(programs)
		if t.Logf("%d bytes", size); size > most {
			t.Errorf("a program takes %d bytes, want at most %d", size, most)
		}
		runtime.KeepAlive(programs)
	}
}
