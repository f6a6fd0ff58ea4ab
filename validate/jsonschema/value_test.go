package jsonschema

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"weir/validate/payload"
)

// build finds each member again by its name.
func build(r *payload.Reader, v payload.Value) any {
	switch v.Kind {
	case payload.Map:
		members := map[string]any{}
		for entry := range r.Entries(v) {
			name := string(entry.Key.Data)
			found, _ := r.Find(v, name)
			members[name] = build(r, found)
		}
		return members
	case payload.List:
		items := []any{}
		for entry := range r.Entries(v) {
			items = append(items, build(r, entry.Value))
		}
		return items
	case payload.Bool:
		return v.Number == 1
	case payload.Int:
		return float64(int64(v.Number))
	case payload.Double:
		return math.Float64frombits(v.Number)
	case payload.String:
		return string(v.Data)
	}
	return nil
}

// readsAsTheStandardLibrary reports whether the record passed, and so was compared.
func readsAsTheStandardLibrary(t *testing.T, program *Program, record []byte) bool {
	reader := &payload.Reader{Left: math.MaxInt}
	var want any
	if program.CheckToRead(record, testDepth, new(Scratch), reader) != nil || json.Unmarshal(record, &want) != nil {
		return false
	}
	if got := build(reader, Value(record, reader)); !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %v, want %v", record, got, want)
	}
	return true
}

func TestValuesAreThoseThatTheStandardLibraryReads(t *testing.T) {
	compared := 0
	for seed := range uint64(300) {
		g := newGenerator(seed)
		program, err := Compile(g.document(), nil)
		for i := 0; i < 20 && err == nil; i++ {
			if readsAsTheStandardLibrary(t, program, []byte(g.pick("", " \n")+g.value(3))) {
				compared++
			}
		}
		if err == nil {
			program.outline()
		}
	}
	if compared < 1000 {
		t.Errorf("only %d were compared", compared)
	}
}

func FuzzValue(f *testing.F) {
	f.Add([]byte(` { "a\u0062" : [ 1 , -0.5e1, "\"\ud83d\ude00" , { } , [ ] ] , "a" : null, "": 99999999999999999999 } `))
	program := mustCompile(f, "true")
	f.Fuzz(func(t *testing.T, record []byte) { readsAsTheStandardLibrary(t, program, record) })
}
