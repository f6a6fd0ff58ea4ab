package protobuf

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/descriptorpb"

	"weir/validate/payload"
)

// schema is a file with all that it imports.
//
// The library parses the files, but its linker is not used: it holds a schema to protoc's rules,
// and registries store many that break them in ways that have no bearing on the wire.
type schema struct {
	root    *file
	types   map[string][]*declaration // by full name; the root's come first
	missing []string                  // imports that nothing supplies, which matters only if a type is not found
}

type file struct {
	proto           *descriptorpb.FileDescriptorProto
	imports, public []*file
	visible         map[*file]bool
	messages        []*declaration
	extensions      []member // that it declares, at any depth
	entriesWritten  bool     // map entries are spelled out as messages
}

// rootName is what errors call the schema itself.
const rootName = "schema"

func load(text string, refs []payload.Source) (*schema, error) {
	texts := make(map[string]string, len(refs))
	for _, ref := range refs {
		texts[ref.Name] = ref.Text
	}
	root, err := parse(rootName, text)
	if err != nil {
		return nil, err
	}
	s := &schema{root: root, types: map[string][]*declaration{}}
	files, byName := []*file{root}, map[string]*file{}
	for i := 0; i < len(files); i++ {
		importer := files[i]
		if err := s.declareFile(importer); err != nil {
			return nil, err
		}
		for place, name := range importer.proto.GetDependency() {
			imported, tried := byName[name]
			if !tried {
				if imported, err = open(name, texts); err != nil {
					return nil, err
				}
				if byName[name] = imported; imported == nil {
					s.missing = append(s.missing, name)
				} else {
					files = append(files, imported)
				}
			}
			if imported != nil {
				importer.imports = append(importer.imports, imported)
				if slices.Contains(importer.proto.GetPublicDependency(), int32(place)) {
					importer.public = append(importer.public, imported)
				}
			}
		}
	}
	for _, f := range files {
		s.attachExtensions(f)
	}
	return s, nil
}

// open returns nil if nothing supplies the import. A reference wins over a built-in file, as it does in the registry.
func open(name string, texts map[string]string) (*file, error) {
	if text, found := texts[name]; found {
		return parse(name, text)
	}
	return builtIn(name)
}

// attachExtensions passes over those of unknown messages: they declare options, whose import is often left out.
func (s *schema) attachExtensions(f *file) {
	for _, extension := range f.extensions {
		if extended := s.find(extension.scope, extension.GetExtendee()); extended != nil {
			extended.extensions = append(extended.extensions, extension)
		}
	}
}

// sees reports whether f may use the types of other: its own, its imports', and what those import publicly.
func (f *file) sees(other *file) bool {
	if f.visible == nil {
		f.visible = map[*file]bool{f: true}
		for queue := slices.Clone(f.imports); len(queue) > 0; queue = queue[1:] {
			if next := queue[0]; !f.visible[next] {
				f.visible[next] = true
				queue = append(queue, next.public...)
			}
		}
	}
	return f.visible[other]
}

func (s *schema) resolve(from *declaration, name string) (*declaration, error) {
	if found := s.find(from, name); found != nil {
		return found, nil
	}
	if len(s.missing) > 0 {
		return nil, fmt.Errorf("type %q is not declared; give the schema a reference for its imports %q", name, s.missing)
	}
	return nil, fmt.Errorf("type %q is not declared in the schema or its imports", name)
}
