package protobuf

import (
	"fmt"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/types/descriptorpb"
)

// features are those of an edition's features that decide which payloads are valid, and what they hold.
type features struct {
	required    bool
	closedEnums bool
	verifyText  bool
	delimited   bool
	implicit    bool // a zero is the same as no value
}

func editionDefaults(file *descriptorpb.FileDescriptorProto) (features, error) {
	switch syntax, edition := file.GetSyntax(), file.GetEdition(); {
	case syntax == "" || syntax == "proto2":
		return features{closedEnums: true}, nil
	case syntax == "proto3",
		syntax == "editions" && (edition == descriptorpb.Edition_EDITION_2023 || edition == descriptorpb.Edition_EDITION_2024):
		return features{verifyText: true, implicit: syntax == "proto3"}, nil
	default:
		return features{}, fmt.Errorf("%s: syntax %q (%s) is not supported; use proto2, proto3, or edition 2023 or 2024",
			file.GetName(), syntax, edition)
	}
}

// options are those of a file, message, field or enum. A descriptor
// has them as fields; the parser leaves them uninterpreted.
type options interface {
	GetFeatures() *descriptorpb.FeatureSet
	GetUninterpretedOption() []*descriptorpb.UninterpretedOption
}

// with returns the features that hold inside a declaration that has these options.
func (f features) with(o options) features {
	f.apply(o.GetFeatures())
	for _, option := range o.GetUninterpretedOption() {
		if !isNamed(option, "features") {
			continue
		}
		text := option.GetAggregateValue()
		if name := option.GetName(); len(name) == 2 {
			text = name[1].GetNamePart() + ":" + option.GetIdentifierValue()
		}
		// Features of a language, or of a later edition, have no bearing here.
		set := new(descriptorpb.FeatureSet)
		if (prototext.UnmarshalOptions{DiscardUnknown: true}).Unmarshal([]byte(text), set) == nil {
			f.apply(set)
		}
	}
	return f
}

func (f *features) apply(set *descriptorpb.FeatureSet) {
	if value := set.GetFieldPresence(); value != 0 {
		f.required = value == descriptorpb.FeatureSet_LEGACY_REQUIRED
		f.implicit = value == descriptorpb.FeatureSet_IMPLICIT
	}
	if value := set.GetEnumType(); value != 0 {
		f.closedEnums = value == descriptorpb.FeatureSet_CLOSED
	}
	if value := set.GetUtf8Validation(); value != 0 {
		f.verifyText = value == descriptorpb.FeatureSet_VERIFY
	}
	if value := set.GetMessageEncoding(); value != 0 {
		f.delimited = value == descriptorpb.FeatureSet_DELIMITED
	}
}

func isNamed(option *descriptorpb.UninterpretedOption, name string) bool {
	parts := option.GetName()
	return len(parts) > 0 && !parts[0].GetIsExtension() && parts[0].GetNamePart() == name
}

func isTrue(o options, name string) bool {
	for _, option := range o.GetUninterpretedOption() {
		if isNamed(option, name) {
			return option.GetIdentifierValue() == "true"
		}
	}
	return false
}
