// Package protobuf checks Protobuf payloads against a schema by walking their bytes. It builds no message.
package protobuf

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"weir/validate/payload"
)

// Program is a compiled schema. It is immutable, and goroutines may share it.
type Program struct {
	messages []*Message // sorted by name
	indexes  []indexNode
	reading  func() *reading // made when one is first read
}

// Compile reads a schema, given as .proto text or as a base64 FileDescriptorProto. Its imports
// come from refs, in either form, and from the built-in files; never from disk or the network.
func Compile(text string, refs []payload.Source) (*Program, error) {
	program, err := new(builder).compile(text, refs)
	if err != nil {
		return nil, err
	}
	program.reading = sync.OnceValue(func() *reading {
		build := builder{names: map[*declaration]enumNames{}}
		_, _ = build.compile(text, refs) // it has compiled before
		return &reading{build.made, slices.Collect(maps.Values(build.names))}
	})
	return program, nil
}

func (b *builder) compile(text string, refs []payload.Source) (*Program, error) {
	schema, err := load(text, refs)
	if err != nil {
		return nil, err
	}
	b.schema, b.messages, b.enums = schema, map[*declaration]*Message{}, map[*declaration]*enum{}
	root := schema.root.indexed()
	program := &Program{indexes: b.indexTree(root.messages, root.messages, root.entriesWritten)}
	// The queue grows as fields name further messages. What none of them names is left out.
	for ; len(b.queue) > 0; b.queue = b.queue[1:] {
		message, err := b.fill(b.queue[0])
		if err != nil {
			return nil, err
		}
		if !message.mapEntry {
			program.messages = append(program.messages, message)
		}
	}
	for _, pair := range b.ambiguous {
		*pair.both = *pair.first
		pair.both.other = pair.second
	}
	slices.SortStableFunc(program.messages, func(a, b *Message) int { return strings.Compare(a.name, b.name) })
	return program, nil
}

// Message finds a message that the schema declares or uses. The empty name stands for the file's first.
func (p *Program) Message(fullName string) (*Message, bool) {
	if fullName == "" && len(p.indexes) > 0 {
		return p.indexes[0].message, p.indexes[0].message != nil
	}
	i, found := slices.BinarySearchFunc(p.messages, strings.TrimPrefix(fullName, "."),
		func(m *Message, name string) int { return strings.Compare(m.name, name) })
	if !found {
		return nil, false
	}
	return p.messages[i], true
}
