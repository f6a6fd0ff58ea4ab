package rules

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"weir/validate/jsonschema/format"
	"weir/validate/rules/sensitive"
)

// validators are Confluent's functions on strings, and the formats that they test.
var validators = map[string]string{
	"isEmail": "email", "isHostname": "hostname", "isIpv4": "ipv4", "isIpv6": "ipv6", "isUri": "uri", "isUriRef": "uri-reference", "isUuid": "uuid",
}

const (
	containsEmail      = "containsEmail"
	containsCardNumber = "containsCardNumber"
	containsWord       = "containsWord"
)

// declareHelpers only declares: a plan puts a predicate in the place of each call.
func declareHelpers() (options []cel.EnvOption) {
	both := func(name string, operands ...*cel.Type) {
		unplanned := cel.FunctionBinding(func(...ref.Val) ref.Val { return types.NoSuchOverloadErr() })
		options = append(options, cel.Function(name,
			cel.MemberOverload("member_"+name, operands, cel.BoolType, unplanned), cel.Overload("global_"+name, operands, cel.BoolType, unplanned)))
	}
	for name := range validators {
		both(name, cel.StringType)
	}
	both(containsEmail, cel.DynType)
	both(containsCardNumber, cel.DynType)
	both(containsWord, cel.DynType, cel.ListType(cel.StringType))
	return options
}

// helper plans a call that tests text, and reports whether it is one.
func (p *plan) helper(id int64, function string, operands []ast.Expr) bool {
	test := &predicate{stepsPerByte: 4}
	switch function {
	case containsEmail:
		test.deep, test.holds = true, sensitive.HasEmail
	case containsCardNumber:
		test.deep, test.numbers, test.holds = true, true, sensitive.HasCardNumber
	case containsWord:
		words, err := wordsIn(operands[1])
		test.deep, test.holds, p.err = true, words.In, cmp.Or(p.err, err)
	case overloads.Matches, overloads.Contains, overloads.StartsWith, overloads.EndsWith:
		text, constant := constantText(operands[1])
		if !constant {
			return false
		}
		p.err = cmp.Or(p.err, test.lookFor(function, text))
	default:
		if validators[function] == "" {
			return false
		}
		test.holds = validator(validators[function])
	}
	test.path, p.predicates[id] = p.pathOf(operands[0]), test
	return true
}

func (p *predicate) lookFor(function, text string) error {
	if function == overloads.Matches {
		pattern, err := regexp.Compile(text)
		p.holds, p.stepsPerByte = pattern.Match, 4+len(text)/4
		return err
	}
	has := map[string]func(text, part []byte) bool{
		overloads.Contains: bytes.Contains, overloads.StartsWith: bytes.HasPrefix, overloads.EndsWith: bytes.HasSuffix,
	}[function]
	part := []byte(text)
	p.holds = func(text []byte) bool { return has(text, part) }
	return nil
}

func validator(name string) func([]byte) bool {
	has := format.Named(name)
	return func(text []byte) bool {
		if name == "hostname" {
			text = bytes.TrimSuffix(text, []byte("."))
		}
		return len(text) > 0 && has(text)
	}
}

func wordsIn(list ast.Expr) (*sensitive.Words, error) {
	notWritten := errors.New(containsWord + ` takes a list of words that is written out, such as ["one", "two"]`)
	if list.Kind() != ast.ListKind {
		return nil, notWritten
	}
	var words []string
	for _, item := range list.AsList().Elements() {
		word, constant := constantText(item)
		if !constant {
			return nil, notWritten
		}
		words = append(words, word)
	}
	return sensitive.NewWords(words)
}

func (m *Machine) digitsOf(number uint64) []byte {
	m.own.Buffer = strconv.AppendUint(m.own.Buffer[:0], number, 10)
	return m.own.Buffer
}
