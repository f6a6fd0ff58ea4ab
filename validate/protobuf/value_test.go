package protobuf

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	"weir/validate/payload"
)

// sameMessage compares each field as it is read with the reference library's, and returns the first difference.
func sameMessage(r *payload.Reader, got payload.Value, want protoreflect.Message, depth int) error {
	fields := want.Descriptor().Fields()
	for i := range fields.Len() {
		f := fields.Get(i)
		value, found := r.Find(got, string(f.Name()))
		if !found || value.Unset == want.Has(f) {
			return fmt.Errorf("%s: found %t, unset %t", f.FullName(), found, value.Unset)
		}
		if err := sameField(r, value, f, want.Get(f), depth); err != nil {
			return fmt.Errorf("%s: %w", f.Name(), err)
		}
	}
	return nil
}

func sameField(r *payload.Reader, got payload.Value, f protoreflect.FieldDescriptor, want protoreflect.Value, depth int) error {
	if !f.IsList() && !f.IsMap() {
		return sameValue(r, got, want, depth)
	}
	entries, wanted := map[string]payload.Value{}, map[string]protoreflect.Value{}
	for entry := range r.Entries(got) {
		key := fmt.Sprint(len(entries))
		if f.IsMap() {
			key = scalarText(entry.Key)
		}
		entries[key] = entry.Value
	}
	if f.IsMap() {
		want.Map().Range(func(key protoreflect.MapKey, value protoreflect.Value) bool {
			wanted[key.String()] = value
			return true
		})
	} else {
		if count := r.Count(&got, math.MaxInt); count != want.List().Len() {
			return fmt.Errorf("counted %d, want %d", count, want.List().Len())
		}
		for i := range want.List().Len() {
			wanted[fmt.Sprint(i)] = want.List().Get(i)
		}
	}
	if !slices.Equal(slices.Sorted(maps.Keys(entries)), slices.Sorted(maps.Keys(wanted))) {
		return fmt.Errorf("%d entries, want %d", len(entries), len(wanted))
	}
	for key, value := range wanted {
		if err := sameValue(r, entries[key], value, depth); err != nil {
			return err
		}
	}
	return nil
}

func sameValue(r *payload.Reader, got payload.Value, want protoreflect.Value, depth int) error {
	text := want.String()
	switch want := want.Interface().(type) {
	case protoreflect.Message:
		if !want.IsValid() && depth > 1 { // defaults may nest without end
			return nil
		}
		return sameMessage(r, got, want, depth+1)
	case []byte:
		text = string(want)
	case float32:
		text = fmt.Sprint(float64(want))
	}
	if scalarText(got) != text {
		return fmt.Errorf("got %q, want %q", scalarText(got), text)
	}
	return nil
}

func scalarText(v payload.Value) string {
	switch v.Kind {
	case payload.Bool:
		return fmt.Sprint(v.Number != 0)
	case payload.Int, payload.Enum:
		return fmt.Sprint(int64(v.Number))
	case payload.Uint:
		return fmt.Sprint(v.Number)
	case payload.Double:
		return fmt.Sprint(math.Float64frombits(v.Number))
	}
	return string(v.Data)
}

func TestValuesAreThoseThatTheReferenceLibraryReads(t *testing.T) {
	var scratch Scratch
	var watch Watch
	compared := 0
	for seed := range uint64(120) {
		g := newGenerator(seed)
		o := newOracle(t, g.schema())
		program := mustCompile(t, pick(g, o.text, o.base64))
		m, _ := program.Message("")
		for i := range 24 {
			// Messages that are joined merge.
			data := g.encoded(t, o)
			switch i % 3 {
			case 1:
				data = join(data, g.encoded(t, o))
			case 2:
				data = g.damage(data)
			}
			options := Options{AllowUnknownFields: true}
			_, fault := m.MatchToRead(data, options, &scratch, &watch)
			if plain := m.Check(data, options, &scratch); verdict(plain) != verdict(fault) {
				t.Fatalf("seed %d: %q with a watch, and %q without", seed, verdict(fault), verdict(plain))
			}
			if want, err := o.read(data); fault == nil && err == nil {
				compared++
				if err := sameMessage(&payload.Reader{Left: math.MaxInt}, watch.Value(program, m, data), want, 0); err != nil {
					t.Fatalf("seed %d: %v in %x under %s", seed, err, data, o.text)
				}
			}
		}
	}
	if compared < 2000 {
		t.Errorf("only %d were compared", compared)
	}
}

func TestUnsetFieldsHaveTheirDeclaredDefaults(t *testing.T) {
	o := newOracle(t, proto2(`enum E { B = 2; C = 3; } message M { optional int32 a = 1 [default = -7]; optional string b = 2 [default = "x"];
		optional double c = 3 [default = 1.5]; optional E d = 4; optional E e = 5 [default = C]; optional bool f = 6 [default = true];
		optional bytes g = 7 [default = "\001a"]; optional uint64 h = 8 [default = 9]; optional float i = 9 [default = 0.1]; }`))
	for _, text := range []string{o.text, o.base64} {
		program := mustCompile(t, text)
		m, _ := program.Message("")
		want, _ := o.read(nil)
		if err := sameMessage(&payload.Reader{Left: math.MaxInt}, new(Watch).Value(program, m, nil), want, 0); err != nil {
			t.Error(err)
		}
	}
}

// A payload is a slice of its batch, and the walk reads ahead in whole words.
func TestNoVerdictDependsOnBytesPastThePayload(t *testing.T) {
	var scratch Scratch
	for seed := range uint64(60) {
		g := newGenerator(seed)
		o := newOracle(t, g.schema())
		m, whole := firstMessage(t, o.text), g.encoded(t, o)
		for end := range min(len(whole), 200) + 1 {
			want := verdict(m.Check(slices.Clip(whole[:end]), Options{}, &scratch))
			for _, after := range [][]byte{whole[end:], make([]byte, 32), slices.Repeat([]byte{0xff}, 32)} {
				if got := verdict(m.Check(join(whole[:end], after)[:end], Options{}, &scratch)); got != want {
					t.Fatalf("seed %d: %x is %q alone, and %q before %x", seed, whole[:end], want, got, after)
				}
			}
		}
	}
}

func TestTagsAreReadInEveryForm(t *testing.T) {
	const refused = `option (x) = [1, 2];` // by the parser, so that the text is simplified
	for _, option := range []string{
		`(confluent.field_meta).tags = "PII", (confluent.field_meta).tags = "B"`,
		`(confluent.field_meta) = { doc: "tags" params: [{key: "tags" value: "C"}] tags: ["PII", 'B'] }`,
		`(.confluent.field_meta) = { tags: "PII" tags: "B" }`,
		`(confluent.field_meta).tags = ["PII", "B"]`,
	} {
		for _, more := range []string{"", refused} {
			program := mustCompile(t, proto3(more+`message M { string a = 1 [`+option+`]; }`))
			m, _ := program.Message("")
			if got := new(Watch).Value(program, m, nil).Shape.Declared().Fields[0].Tags; !slices.Equal(got, []string{"PII", "B"}) {
				t.Errorf("%s %s: got %q", more, option, got)
			}
		}
	}
}
