package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
)

// Each rule has its own cost limit, so their number needs one too.
const maxSchemaRules = 1000

// RuleSet is what a schema's own rules ask of a record that is written. It never changes, and goroutines may share it.
type RuleSet struct {
	tags       []tagPattern
	properties map[string]string
	written    []*schemaRule // the domain rules that apply, in order

	payloadSeal *schemaRule
	seals       []*schemaRule
	conditions  []*schemaRule
}

// schemaRule is a rule as the registry gives it, and compiled.
type schemaRule struct {
	Name, Kind, Mode, Type, Expr, OnFailure string
	Tags                                    []string
	Params                                  map[string]string
	Disabled                                bool

	// binding is false if a record that fails the rule may still be written.
	binding     bool
	guard, body *Expression
	reads       Uses
	unusable    error
	// later are the transforms that change fields after a condition has seen them.
	later []*schemaRule
}

// ParseRuleSet reads a schema's ruleSet and metadata. It returns nil if they ask nothing.
func ParseRuleSet(ruleSet, metadata json.RawMessage) (*RuleSet, error) {
	var given struct {
		DomainRules, EncodingRules []*schemaRule
		EnableAt                   string
	}
	var about struct {
		Tags       map[string][]string
		Properties map[string]string
	}
	if ruleSet == nil {
		return nil, nil
	}
	if err := json.Unmarshal(ruleSet, &given); err != nil {
		return nil, fmt.Errorf("its ruleSet: %w", err)
	}
	if err := json.Unmarshal(metadata, &about); err != nil && metadata != nil {
		return nil, fmt.Errorf("its metadata: %w", err)
	}
	if len(given.DomainRules) > maxSchemaRules {
		return nil, fmt.Errorf("it has more than %d rules", maxSchemaRules)
	}
	set := &RuleSet{tags: compileTags(about.Tags), properties: about.Properties}
	enableAt := strings.ToUpper(given.EnableAt)
	for _, rule := range slices.Concat(given.DomainRules, given.EncodingRules) {
		if rule == nil || enableAt == "NONE" || !rule.normalize(enableAt != "CLIENT") {
			continue
		}
		switch rule.Type {
		case "ENCRYPT_PAYLOAD":
			set.payloadSeal = rule
		case "ENCRYPT":
			set.seals = append(set.seals, rule)
		default:
			if slices.Contains(given.DomainRules, rule) {
				set.written = append(set.written, rule)
			}
		}
	}
	if set.payloadSeal == nil && set.seals == nil && set.written == nil {
		return nil, nil
	}
	return set, nil
}

// normalize reports whether the rule runs when a record is written.
func (r *schemaRule) normalize(enabledHere bool) bool {
	r.Type, r.Kind, r.Mode = strings.ToUpper(r.Type), cmp.Or(strings.ToUpper(r.Kind), "TRANSFORM"), strings.ToUpper(r.Mode)
	onWrite, _, _ := strings.Cut(r.OnFailure, ",")
	r.binding = enabledHere && !strings.EqualFold(strings.TrimSpace(onWrite), "NONE")
	return !r.Disabled && (r.Mode == "" || r.Mode == "WRITE" || r.Mode == "WRITEREAD")
}

// SealsPayload reports whether all that follows a record's schema ID is ciphertext.
func (s *RuleSet) SealsPayload() bool { return s != nil && s.payloadSeal != nil }

// SealsFields reports whether some fields may hold ciphertext.
func (s *RuleSet) SealsFields() bool { return s != nil && s.seals != nil }

// DemandsCiphertext reports whether a record that lacks the schema's encryption must not be written.
func (s *RuleSet) DemandsCiphertext() bool {
	return s.SealsPayload() && s.payloadSeal.binding || s.SealsFields() && slices.ContainsFunc(s.seals, func(seal *schemaRule) bool { return seal.binding })
}

// SealsField is a payload.Sealed.
func (s *RuleSet) SealsField(fullName string, tags []string) bool {
	return slices.ContainsFunc(s.seals, func(seal *schemaRule) bool { return seal.takes(s.tagsOf(fullName, tags)) })
}

// Compile prepares the conditions, given a Protobuf schema's enum values. One that cannot be compiled fails every record.
func (s *RuleSet) Compile(constants iter.Seq2[string, int32]) {
	var later []*schemaRule
	for _, rule := range slices.Backward(s.written) {
		isCEL := rule.Type == "CEL" || rule.Type == "CEL_FIELD"
		switch {
		case rule.Kind == "TRANSFORM" && rule.Type != "CEL_FIELD" && (isCEL || len(rule.Tags) == 0):
			return // the conditions before it saw a message of which nothing may be left
		case rule.Kind == "TRANSFORM":
			if guard, _ := s.split(rule); isCEL {
				rule.guard, _ = rule.compile(guard, constants) // with no guard, it may change any field that it takes
			}
			later = append(slices.Clip(later), rule)
		case isCEL && rule.binding:
			guard, body := s.split(rule)
			var guardErr, bodyErr error
			rule.guard, guardErr = rule.compile(guard, constants)
			rule.body, bodyErr = rule.compile(cmp.Or(strings.TrimSpace(body), "?"), constants)
			rule.unusable, rule.later = cmp.Or(guardErr, bodyErr), later
			s.conditions = slices.Insert(s.conditions, 0, rule)
		}
	}
}

func (s *RuleSet) split(rule *schemaRule) (guard, body string) {
	const setting = "cel.ignore.guard.separator"
	guard, body, guarded := strings.Cut(rule.Expr, ";")
	if !guarded || strings.EqualFold(cmp.Or(rule.Params[setting], s.properties[setting]), "true") {
		return "", rule.Expr
	}
	return guard, body
}

// compile returns nil for no expression.
func (r *schemaRule) compile(source string, constants iter.Seq2[string, int32]) (e *Expression, err error) {
	if strings.TrimSpace(source) == "" {
		return nil, nil
	}
	env := messageEnvironment()
	if r.Type == "CEL_FIELD" {
		env = fieldEnvironment()
	}
	var named []cel.EnvOption
	for name, number := range constants {
		if strings.Contains(source, name) {
			named = append(named, cel.Constant(name, cel.IntType, types.Int(number)))
		}
	}
	if named != nil {
		if env, err = env.Extend(named...); err != nil {
			return nil, err
		}
	}
	if e, err = compile(env, source); err != nil {
		return nil, err
	}
	e.dialect.enumNumbers, r.reads = true, r.reads|e.Reads
	return e, nil
}
