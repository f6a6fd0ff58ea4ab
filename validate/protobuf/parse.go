package protobuf

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"

	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
)

// harmless matches the parser's complaints after which its descriptor still says all about the wire.
var harmless = regexp.MustCompile(`^(name ".*" is already reserved|must use (identifiers|string literals), not|` +
	`oneof must contain at least one|extend sections must define|tag number \d+ is in disallowed reserved range|` +
	`group \w+ should have a name)`)

// tagList is a way to write tags that registries take and protoc does not.
var tagList = regexp.MustCompile(`(field_meta\s*\))\s*\.\s*tags\s*=\s*(\[[^\]]*\])`)

func parse(name, text string) (*file, error) {
	// No .proto text that declares anything is valid base64.
	if encoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text)); err == nil && len(encoded) > 0 {
		descriptor := new(descriptorpb.FileDescriptorProto)
		if err := proto.Unmarshal(encoded, descriptor); err != nil {
			return nil, fmt.Errorf("%s: neither .proto text nor a base64 FileDescriptorProto: %w", name, err)
		}
		descriptor.Name = &name
		return &file{proto: descriptor, entriesWritten: true}, nil
	}
	if nestsTooDeep(text) {
		return nil, fmt.Errorf("%s: braces nest deeper than %d levels", name, deepestBraces)
	}
	descriptor, err := parseText(name, text)
	if err != nil {
		descriptor, err = parseText(name, simplify(tagList.ReplaceAllString(text, "$1 = {tags: $2}"), true))
	}
	if err != nil {
		descriptor, err = parseText(name, simplify(text, false))
	}
	return &file{proto: descriptor}, err
}

func parseText(name, text string) (_ *descriptorpb.FileDescriptorProto, err error) {
	defer func() { // as the library's own compiler does around its parser
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: the parser failed: %v", name, cause)
		}
	}()
	tree, err := parser.Parse(name, strings.NewReader(text), reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	handler := reporter.NewHandler(reporter.NewReporter(func(err reporter.ErrorWithPos) error {
		if harmless.MatchString(err.Unwrap().Error()) {
			return nil
		}
		return err
	}, nil))
	result, _ := parser.ResultFromAST(tree, false, handler) // its error counts the harmless ones too
	return result.FileDescriptorProto(), handler.ReporterError()
}
