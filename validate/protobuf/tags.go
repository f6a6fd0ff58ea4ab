package protobuf

import (
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/descriptorpb"
)

// The numbers of the option confluent.field_meta, and of the tags in it.
const fieldMetaNumber, tagsNumber = 1088, 3

// tagsOf reads a field's tags from a descriptor, where the option is an unknown field, or from parsed text.
func tagsOf(options *descriptorpb.FieldOptions) (tags []string) {
	if options == nil {
		return nil
	}
	for _, meta := range contentsOf(options.ProtoReflect().GetUnknown(), fieldMetaNumber) {
		for _, tag := range contentsOf(meta, tagsNumber) {
			tags = append(tags, string(tag))
		}
	}
	for _, option := range options.GetUninterpretedOption() {
		switch name := option.GetName(); {
		case len(name) == 0 || !strings.HasSuffix(name[0].GetNamePart(), "field_meta"):
		case len(name) == 1:
			tags = append(tags, tagsInAggregate(option.GetAggregateValue())...)
		case name[1].GetNamePart() == "tags":
			tags = append(tags, string(option.GetStringValue()))
		}
	}
	return tags
}

func contentsOf(data []byte, number int32) (contents [][]byte) {
	if anything.Check(data, Options{}, new(Scratch)) != nil {
		return nil
	}
	for at := (stored{}); at.next(data); {
		if at.number == number {
			contents = append(contents, at.content(data))
		}
	}
	return contents
}

// tagsInAggregate reads text such as: doc: "..." tags: ["a", "b"].
func tagsInAggregate(text string) (tags []string) {
	t, depth, name := tokenize(text), 0, ""
	for i := range t.spans {
		switch token := t.at(i); token[0] {
		case '{', '<':
			depth++
		case '}', '>':
			depth--
		case '"', '\'':
			if tag, err := strconv.Unquote(`"` + strings.Trim(token, token[:1]) + `"`); err == nil && depth == 0 && name == "tags" {
				tags = append(tags, tag)
			}
		case ':', '[', ']', ',':
		default:
			name = token
		}
	}
	return tags
}
