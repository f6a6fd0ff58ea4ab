package main

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"weir/config"
)

func TestDocsMapKafkaProxysFlagsToKeysThatExist(t *testing.T) {
	keys := regexp.MustCompile("`([a-z]+\\.[\\w.]+)`").FindAllStringSubmatch(readDocPage(t, "docs/kafka-proxy.md").prose, -1)
	if len(keys) == 0 || hasKey(reflect.TypeFor[config.Config](), []string{"listen", "tsl"}) {
		t.Fatal("this test would find nothing")
	}
	for _, key := range keys {
		if !hasKey(reflect.TypeFor[config.Config](), strings.Split(key[1], ".")) {
			t.Errorf("there is no key %s", key[1])
		}
	}
}

func hasKey(section reflect.Type, path []string) bool {
	if len(path) == 0 {
		return true
	}
	switch section.Kind() {
	case reflect.Pointer, reflect.Slice:
		return hasKey(section.Elem(), path)
	case reflect.Map:
		return hasKey(section.Elem(), path[1:])
	case reflect.Struct:
		for field := range section.Fields() {
			if field.Tag.Get("yaml") == path[0] {
				return hasKey(field.Type, path[1:])
			}
		}
	}
	return false
}
