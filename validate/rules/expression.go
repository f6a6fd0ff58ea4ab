// Package rules runs CEL over checked payloads: the policy's rules, and those of a schema's own rule set.
// Fields are decoded as a rule reads them, and all work counts against a limit.
package rules

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
)

// Variable is a name that a rule may read.
type Variable uint8

// The variables. Those from fieldValue on are a CEL_FIELD rule's.
const (
	Message Variable = iota
	Key
	Headers
	Topic
	Principal
	Now
	fieldValue
	fieldName
	fieldFullName
	fieldTypeName
	fieldTags
	variableCount
)

var variables = [variableCount]struct {
	name string
	kind *cel.Type
}{
	Message: {"message", cel.DynType}, Key: {"key", cel.DynType}, Headers: {"headers", cel.MapType(cel.StringType, cel.DynType)},
	Topic: {"topic", cel.StringType}, Principal: {"principal", cel.StringType}, Now: {"now", cel.TimestampType},
	fieldValue: {"value", cel.DynType}, fieldName: {"name", cel.StringType}, fieldFullName: {"fullName", cel.StringType},
	fieldTypeName: {"typeName", cel.StringType}, fieldTags: {"tags", cel.ListType(cel.StringType)},
}

func variableNamed(name string) (Variable, bool) {
	for v := range variableCount {
		if variables[v].name == name {
			return v, true
		}
	}
	return 0, false
}

// Uses is a set of variables.
type Uses uint16

// Has reports whether the set has the variable.
func (u Uses) Has(v Variable) bool { return u>>v&1 != 0 }

// ConcernsProducer reports whether what is read exists only while a record is being produced.
func (u Uses) ConcernsProducer() bool { return u.Has(Principal) || u.Has(Now) }

// Expression is a compiled condition. It never changes, and goroutines may share it.
type Expression struct {
	// Reads are the variables that it names, and Selects those of which it takes fields.
	Reads, Selects Uses

	program cel.Program
	dialect dialect
}

// dialect is how an expression sees the values that CEL has no one type for. Confluent's
// serializers differ among themselves on Avro's, so an expression gets what it is written for.
type dialect struct {
	enumNumbers bool // Protobuf's enums are numbers, not names
	decimals    bool // Avro's decimals are exact, not doubles
	timestamps  bool // Avro's timestamps are CEL's, not integers
}

func environment(names ...Variable) func() *cel.Env {
	return sync.OnceValue(func() *cel.Env {
		options := append(slices.Concat(declareHelpers(), declareDecimals()), declareEpochs(), ext.Strings(), ext.Math(), cel.CrossTypeNumericComparisons(true),
			cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()))
		for _, v := range names {
			options = append(options, cel.Variable(variables[v].name, variables[v].kind))
		}
		env, err := cel.NewEnv(options...)
		if err != nil {
			panic(err) // the declarations are constants
		}
		return env
	})
}

func declare(name string, operands []*cel.Type, result *cel.Type, binding cel.OverloadOpt) cel.EnvOption {
	return cel.Function(name, cel.Overload(fmt.Sprint(name, operands), operands, result, binding))
}

var (
	policyEnvironment  = environment(Message, Key, Headers, Topic, Principal, Now)
	messageEnvironment = environment(Message, Now)
	fieldEnvironment   = environment(Message, Now, fieldValue, fieldName, fieldFullName, fieldTypeName, fieldTags)
)

// Compile compiles a rule of the policy. Its error is one line.
func Compile(source string) (*Expression, error) { return compile(policyEnvironment(), source) }

// Each map such as {x: x} can double the size of a type, and so the time that the library takes to check it.
const maxComputedKeys = 6

func computedKeys(tree *ast.AST) (maps int) {
	for _, built := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.MapKind)) {
		if slices.ContainsFunc(built.AsMap().Entries(), func(e ast.EntryExpr) bool { return e.AsMapEntry().Key().Kind() != ast.LiteralKind }) {
			maps++
		}
	}
	return maps
}

func compile(env *cel.Env, source string) (*Expression, error) {
	tree, issues := env.Parse(source)
	if issues.Err() == nil {
		if computedKeys(tree.NativeRep()) > maxComputedKeys {
			return nil, fmt.Errorf("it builds more than %d maps with keys that are not constants", maxComputedKeys)
		}
		tree, issues = env.Check(tree)
	}
	if issues.Err() != nil {
		first := issues.Errors()[0]
		problem, _, _ := strings.Cut(first.Message, " (in container")
		return nil, fmt.Errorf("at %d:%d of the expression: %s", first.Location.Line(), first.Location.Column()+1, strings.Join(strings.Fields(problem), " "))
	}
	if kind := tree.OutputType().Kind(); kind != types.BoolKind && kind != types.DynKind {
		return nil, fmt.Errorf("it gives %s, and must give true or false", tree.OutputType())
	}
	plan := newPlan(tree.NativeRep())
	if plan.err != nil {
		return nil, plan.err
	}
	program, err := env.Program(tree, cel.EvalOptions(cel.OptOptimize), cel.CustomDecoratorV2(plan.decorate))
	return &Expression{Reads: plan.reads, Selects: plan.selects, program: program, dialect: plan.dialect}, err
}
