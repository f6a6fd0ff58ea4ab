package avro_test

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"testing"

	oracle "github.com/twmb/avro"

	"weir/validate/avro"
	"weir/validate/payload"
)

// sameValue compares what is read, both by name and in order, with what another decoder built.
func sameValue(r *payload.Reader, got payload.Value, want any) error {
	var plain any
	switch got.Kind {
	case payload.List:
		return sameList(r, got, want)
	case payload.Map, payload.Record:
		return sameEntries(r, got, want)
	case payload.Bool:
		plain = got.Number == 1
	case payload.Int:
		if plain = int64(got.Number); got.Narrow {
			plain = int32(got.Number)
		}
	case payload.Double:
		if plain = math.Float64frombits(got.Number); got.Narrow {
			plain = float32(math.Float64frombits(got.Number))
		}
	case payload.String, payload.Symbol:
		plain = string(got.Data)
	case payload.Bytes, payload.Fixed:
		plain = got.Data
	}
	if reflect.TypeOf(plain) != reflect.TypeOf(want) || fmt.Sprint(plain) != fmt.Sprint(want) {
		return fmt.Errorf("got %#v, want %#v", plain, want)
	}
	return nil
}

func sameList(r *payload.Reader, got payload.Value, want any) error {
	items, _ := want.([]any)
	count := 0
	for entry := range r.Entries(got) {
		if count++; count <= len(items) {
			if err := sameValue(r, entry.Value, items[count-1]); err != nil {
				return err
			}
		}
	}
	if counted := r.Count(&got, math.MaxInt); count != len(items) || counted != count {
		return fmt.Errorf("%d items read and %d counted, want %d", count, counted, len(items))
	}
	return nil
}

func sameEntries(r *payload.Reader, got payload.Value, want any) error {
	entries, _ := want.(map[string]any)
	last := map[string]payload.Value{}
	for entry := range r.Entries(got) {
		last[string(entry.Key.Data)] = entry.Value
	}
	if len(last) != len(entries) {
		return fmt.Errorf("%d entries, want %d", len(last), len(entries))
	}
	for name, entry := range entries {
		found, _ := r.Find(got, name)
		if found.Kind != last[name].Kind || len(found.Data) != len(last[name].Data) {
			return fmt.Errorf("%s is one thing by name and another in order", name)
		}
		if err := sameValue(r, found, entry); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func TestValuesAreThoseThatAnotherDecoderReads(t *testing.T) {
	logicalTypes := regexp.MustCompile(`"logicalType"`)
	for seed := range uint64(400) {
		g := newGenerator(seed)
		s := g.sample()
		text := logicalTypes.ReplaceAllString(s.text, `"was"`)
		program, reference := compile(t, text), oracle.MustParse(text)
		for i := range 12 {
			data := g.value(s.shape)
			if i%2 == 1 {
				data = g.damage(data)
			}
			reader := &payload.Reader{Left: math.MaxInt}
			fault := program.CheckToRead(data, depthLimit, new(avro.Scratch), reader)
			if plain := program.Check(data, depthLimit, new(avro.Scratch)); !reflect.DeepEqual(fault, plain) {
				t.Fatalf("seed %d: %v for reading, and otherwise %v", seed, fault, plain)
			}
			var want any
			if _, err := reference.Decode(data, &want); err == nil && fault == nil {
				if err := sameValue(reader, program.Value(data, reader), want); err != nil {
					t.Fatalf("seed %d: %v in %x under %s", seed, err, data, text)
				}
			}
		}
	}
}
