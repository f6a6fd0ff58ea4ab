package validate

import (
	"strings"
	"testing"
	"time"

	"weir/internal/specimen"
	"weir/validate/registry"
)

type specimenFormat struct {
	format registry.Format
	schema string
	lines  int
	encode func(specimen.Order) []byte
}

var specimenFormats = []specimenFormat{
	{registry.Avro, specimen.AvroSchema, specimen.AvroLinesPerKB, specimen.Order.Avro},
	{registry.Protobuf, specimen.ProtobufSchema, specimen.ProtobufLinesPerKB, specimen.Order.Protobuf},
	{registry.JSON, specimen.JSONSchema, specimen.JSONLinesPerKB, specimen.Order.JSON},
}

// checked returns a scratch in which data has just passed as a value.
func checked(t testing.TB, definition registry.Definition, data []byte) *Scratch {
	t.Helper()
	schema, err := Compile(definition)
	if err != nil {
		t.Fatal(err)
	}
	s := &Scratch{Reading: true}
	s.Begin(time.Now(), false)
	checker := Checker{Part: Value, Unframed: true, Local: schema, MaxDepth: 200}
	if violation := checker.Check(&Input{Data: data}, s); violation != nil {
		t.Fatal(violation)
	}
	return s
}

func TestFieldFindsTextInEveryFormat(t *testing.T) {
	order := specimen.NewOrder(1, 3)
	order.Customer.Address.City = "K\u00f6ln <\"a\">"
	for _, f := range specimenFormats {
		s := checked(t, registry.Definition{Format: f.format, Text: f.schema}, f.encode(order))
		for path, want := range map[string]string{
			"id":                    order.ID,
			"customer.address.city": order.Customer.Address.City,
			"customer.id":           "is neither bytes nor a string",
			"customer.nothing":      "is missing",
			"lines.sku":             "is missing",
			"id.more":               "is missing",
		} {
			if content, _, problem := s.Field(Value, strings.Split(path, ".")); string(content)+problem != want {
				t.Errorf("%s %s: got %q, %q; want %q", f.format, path, content, problem, want)
			}
		}
	}
}

func TestFieldRefusesOneThatIsStoredTwice(t *testing.T) {
	data := specimen.NewOrder(1, 1).Protobuf()
	s := checked(t, registry.Definition{Format: registry.Protobuf, Text: specimen.ProtobufSchema}, append(data, data...))
	if _, _, problem := s.Field(Value, []string{"customer", "email"}); problem != "is stored more than once" {
		t.Errorf("got %q", problem)
	}
}
