package config

import (
	"encoding"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// decoder fills settings from YAML nodes. The library's own decoding knows neither
// substitutions nor near keys, and its errors quote values, which may be passwords.
type decoder struct {
	dir   string
	watch *Watch
}

// ownDecoding is for settings that may be written in more than one shape.
type ownDecoding interface {
	decode(d *decoder, node *yaml.Node, at Place) error
}

func decodeInto[T any](d *decoder, node *yaml.Node, into *T, at Place) error {
	return d.value(node, reflect.ValueOf(into).Elem(), at)
}

func (d *decoder) value(node *yaml.Node, into reflect.Value, at Place) error {
	node = unalias(node)
	switch target := into.Addr().Interface().(type) {
	case ownDecoding:
		return target.decode(d, node, at)
	case encoding.TextUnmarshaler:
		return d.scalar(node, into, at)
	}
	switch into.Kind() {
	case reflect.Struct:
		return d.section(node, into, at)
	case reflect.Slice:
		return d.list(node, into, at)
	case reflect.Map:
		return d.named(node, into, at)
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.value(node, into.Elem(), at)
	default:
		return d.scalar(node, into, at)
	}
}

func (d *decoder) section(node *yaml.Node, into reflect.Value, at Place) error {
	if defaults, has := reflect.TypeAssert[interface{ setDefaults() }](into.Addr()); has {
		defaults.setDefaults()
	}
	fields, neverBlank := map[string]reflect.Value{}, map[string]bool{}
	for field, value := range into.Fields() {
		if name := field.Tag.Get("yaml"); name != "" {
			// Taken for absent, a blank file or list of who may come in would turn a check off.
			fields[name], neverBlank[name] = value, field.Type == reflect.TypeFor[Path]() || field.Tag.Get("blank") == "refused"
		}
	}
	known := slices.Sorted(maps.Keys(fields))
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return at.Errorf("expected keys here, such as %s", strings.Join(known[:min(len(known), 3)], ", "))
	}
	pairs, err := entries(node, at, 0)
	if err != nil {
		return err
	}
	at.keys = map[string]Place{}
	for _, pair := range pairs {
		name := strings.ToLower(pair.key.Value)
		field, exists := fields[name]
		if !exists {
			at.line = pair.key.Line
			return at.Errorf("unknown key %q; the nearest is %q", pair.key.Value, nearest(name, known))
		}
		if isNull(pair.value) && neverBlank[name] {
			return at.under(name, pair.key.Line).Errorf("is blank; give it a value, or remove the key")
		}
		// An empty section, such as "tls:", is there all the same.
		if isNull(pair.value) && field.Kind() != reflect.Pointer {
			continue
		}
		at.keys[name] = at.under(name, pair.key.Line)
		if err := d.value(pair.value, field, at.keys[name]); err != nil {
			return err
		}
	}
	// An absent section needs a place too: a later error may be about its absence.
	for name, field := range fields {
		if !at.Has(name) {
			setPlace(field, at.Key(name))
		}
	}
	setPlace(into, at)
	return nil
}

func setPlace(section reflect.Value, at Place) {
	if section.Kind() == reflect.Struct && section.FieldByName("At").IsValid() {
		section.FieldByName("At").Set(reflect.ValueOf(at))
	}
}

// named reads entries under names of the user's own, whose letter case is kept.
func (d *decoder) named(node *yaml.Node, into reflect.Value, at Place) error {
	if node.Kind != yaml.MappingNode {
		return at.Errorf("expected names here, each with its settings")
	}
	pairs, err := entries(node, at, 0)
	if err != nil {
		return err
	}
	into.Set(reflect.MakeMap(into.Type()))
	for _, pair := range pairs {
		value := reflect.New(into.Type().Elem()).Elem()
		if err := d.value(pair.value, value, at.under(pair.key.Value, pair.key.Line)); err != nil {
			return err
		}
		into.SetMapIndex(reflect.ValueOf(pair.key.Value), value)
	}
	return nil
}

// list takes a lone item as a list of one.
func (d *decoder) list(node *yaml.Node, into reflect.Value, at Place) error {
	if node.Kind != yaml.SequenceNode {
		into.Set(reflect.MakeSlice(into.Type(), 1, 1))
		return d.value(node, into.Index(0), at)
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		place := Place{file: at.file, line: item.Line, path: fmt.Sprintf("%s[%d]", at.path, i)}
		if err := d.value(item, into.Index(i), place); err != nil {
			return err
		}
	}
	return nil
}

func decodeCommaList[T any](d *decoder, node *yaml.Node, into *[]T, at Place) error {
	var items []string
	if err := decodeInto(d, node, &items, at); err != nil {
		return err
	}
	*into = nil
	for text := range strings.FieldsFuncSeq(strings.Join(items, ","), func(r rune) bool { return r == ',' }) {
		var item T
		if err := d.parse(text, reflect.ValueOf(&item).Elem()); err != nil {
			return at.Errorf("%v", err)
		}
		*into = append(*into, item)
	}
	return nil
}

func (d *decoder) scalar(node *yaml.Node, into reflect.Value, at Place) error {
	text, err := d.text(node, at)
	if err != nil {
		return err
	}
	if err := d.parse(text, into); err != nil {
		return at.Errorf("%v", err)
	}
	return nil
}

func (d *decoder) parse(text string, into reflect.Value) (err error) {
	switch target := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *Path:
		*target = d.input(text)
	case *Destination:
		*target = Destination(d.path(text))
	case *int:
		if *target, err = strconv.Atoi(strings.TrimSpace(text)); err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
	case *float64:
		if *target, err = strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil || math.IsNaN(*target) || math.IsInf(*target, 0) {
			return fmt.Errorf("%q is not a number", text)
		}
	case *bool:
		if yaml.Unmarshal([]byte(strings.ToLower(text)), target) != nil {
			return fmt.Errorf("%q is neither true nor false", text)
		}
	default:
		into.SetString(text)
	}
	return nil
}

func (d *decoder) input(name string) Path {
	file := Path(d.path(name))
	d.watch.add(file)
	return file
}

func (d *decoder) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(d.dir, name)
}

func nearest(word string, known []string) string {
	return slices.MinFunc(known, func(a, b string) int {
		return levenshtein.ComputeDistance(word, a) - levenshtein.ComputeDistance(word, b)
	})
}
