package main

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"weir/config"
)

func settingKeys(section reflect.Type, keys map[string]bool) {
	switch section.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		settingKeys(section.Elem(), keys)
	case reflect.Struct:
		for field := range section.Fields() {
			if key := field.Tag.Get("yaml"); key != "" {
				keys[key] = true
				settingKeys(field.Type, keys)
			}
		}
	}
}

func TestDocsNameEveryKeyAndCommand(t *testing.T) {
	var spans []string
	for _, page := range docPages(t) {
		spans = append(spans, docCodeSpan.FindAllString(page.prose, -1)...)
	}
	keys, code := map[string]bool{}, strings.Join(spans, " ")
	settingKeys(reflect.TypeFor[config.Config](), keys)
	for key := range keys {
		if !regexp.MustCompile(`\b` + key + `\b`).MatchString(code) {
			t.Errorf("no page describes the key %s", key)
		}
	}
	reference := readDocPage(t, "docs/configuration.md").prose
	for _, command := range rootCommand().Commands() {
		if !strings.Contains(reference, "`"+command.CommandPath()) {
			t.Errorf("docs/configuration.md lacks %s", command.CommandPath())
		}
	}
}
