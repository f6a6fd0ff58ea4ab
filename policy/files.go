package policy

import (
	"path/filepath"
	"strings"

	"weir/config"
	"weir/validate"
	"weir/validate/payload"
	"weir/validate/registry"
)

func compileAnyJSON() (*validate.Schema, error) {
	return validate.Compile(registry.Definition{Format: registry.JSON, Text: "true"})
}

// compileFile returns nil where the part names no file.
func compileFile(part *config.Part) (*validate.Schema, error) {
	if part.File == "" {
		return nil, nil
	}
	text, err := config.ReadText(part.File)
	if err != nil {
		return nil, part.At.Key("file").Errorf("%v", err)
	}
	definition := registry.Definition{Format: registry.Format(part.Format), Text: text}
	for _, file := range part.References {
		reference, err := readReference(part.File, file)
		if err != nil {
			return nil, part.At.Key("references").Errorf("%v", err)
		}
		definition.References = append(definition.References, reference)
	}
	schema, err := validate.Compile(definition)
	if err != nil {
		return nil, part.At.Key("file").Errorf("%s does not compile as %s: %s; mend it, or list the files that it refers to under references",
			part.File, part.Format, strings.Join(strings.Fields(err.Error()), " "))
	}
	if !schema.HasMessage(part.Message) {
		return nil, part.At.Key("message").Errorf("%s has no message %q; give its full name, with the package", part.File, part.Message)
	}
	return schema, nil
}

// readReference names a file as the schema does: by its path from the schema's folder.
func readReference(schema, file config.Path) (payload.Source, error) {
	text, err := config.ReadText(file)
	if err != nil {
		return payload.Source{}, err
	}
	name, err := filepath.Rel(filepath.Dir(string(schema)), string(file))
	return payload.Source{Name: filepath.ToSlash(name), Text: text}, err
}
