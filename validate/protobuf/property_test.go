package protobuf

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"weir/internal/specimen"
	"weir/validate/payload"
)

func (g *generator) encoded(t testing.TB, o *oracle) []byte {
	t.Helper()
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(g.message(o, o.file.Messages().Get(0), 0))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAgreesWithTheReferenceLibrary(t *testing.T) {
	counts, scratch := map[string]int{}, new(Scratch)
	for seed := range uint64(240) {
		g := newGenerator(seed)
		o := newOracle(t, g.schema())
		m := firstMessage(t, pick(g, o.text, o.base64))
		for range 8 {
			data := g.encoded(t, o)
			if class := o.compare(t, m, data, Options{}, scratch); class != bothPass {
				t.Fatalf("seed %d: %x, which the library wrote: %s", seed, data, class)
			}
			for range 12 {
				counts[o.compare(t, m, g.damage(data), Options{AllowUnknownFields: g.IntN(2) == 0}, scratch)]++
			}
		}
	}
	t.Log(counts)
	for _, class := range []string{bothPass, bothRefuse, unknownKept, wrongWireKept, closedEnumKept, replacedValue} {
		if counts[class] == 0 {
			t.Errorf("no damage fell in the class %q", class)
		}
	}
}

func TestEveryCutAndEveryChangedByteOfAnOrder(t *testing.T) {
	o, m, scratch := newOracle(t, specimen.ProtobufSchema), firstMessage(t, specimen.ProtobufSchema), new(Scratch)
	data := specimen.NewOrder(1, 3).Protobuf()
	if class := o.compare(t, m, data, Options{}, scratch); class != bothPass {
		t.Fatal(class)
	}
	for i := range data {
		o.compare(t, m, data[:i], Options{}, scratch)
		for _, flip := range []byte{0x01, 0x08, 0x80} {
			data[i] ^= flip
			o.compare(t, m, data, Options{}, scratch)
			data[i] ^= flip
		}
	}
}

func FuzzCheck(f *testing.F) {
	var oracles []*oracle
	var messages []*Message
	for seed := range uint64(24) {
		g := newGenerator(seed)
		o := newOracle(f, g.schema())
		oracles, messages = append(oracles, o), append(messages, firstMessage(f, o.text))
		f.Add(uint8(seed), seed%2 == 0, g.encoded(f, o))
	}
	f.Fuzz(func(t *testing.T, schema uint8, allowUnknown bool, data []byte) {
		i := int(schema) % len(oracles)
		oracles[i].compare(t, messages[i], data, Options{AllowUnknownFields: allowUnknown}, new(Scratch))
	})
}

func FuzzCompile(f *testing.F) {
	for _, row := range acceptedSchemas {
		f.Add(row.schema, proto3("message R {}"), row.data)
	}
	for seed := range uint64(3) {
		g := newGenerator(seed)
		o := newOracle(f, g.schema())
		f.Add(o.text, o.base64, g.encoded(f, o))
		f.Add(o.base64, o.text, g.encoded(f, o))
	}
	f.Fuzz(func(t *testing.T, text, ref string, data []byte) {
		program, err := Compile(text, []payload.Source{{Name: "ref.proto", Text: ref}})
		if err != nil {
			return
		}
		for _, m := range program.messages {
			if _, found := program.Message(m.Name()); !found && m.Name() != "" && !strings.HasPrefix(m.Name(), ".") {
				t.Errorf("%q cannot be found", m.Name())
			}
			if m.Check(data, Options{}, new(Scratch)) == nil && len(data) > 0 && splitFields(data) == nil {
				t.Errorf("%s passes bytes that are not Protobuf", m.Name())
			}
		}
	})
}
