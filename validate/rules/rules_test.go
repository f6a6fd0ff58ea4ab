package rules

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"cel.dev/cel-go/common/types"

	"weir/validate/jsonschema"
	"weir/validate/payload"
)

var anyJSON, _ = jsonschema.Compile("true", nil)

func runOn(t testing.TB, e *Expression, document string) Outcome {
	t.Helper()
	reader := new(payload.Reader)
	if fault := anyJSON.CheckToRead([]byte(document), 200, new(jsonschema.Scratch), reader); fault != nil {
		t.Fatal(fault.Reason)
	}
	m := &Machine{Message: Input{Value: jsonschema.Value([]byte(document), reader), Reader: reader}, Size: len(document)}
	return m.Run(e)
}

func run(t testing.TB, source, document string) Outcome {
	t.Helper()
	e, err := Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return runOn(t, e, document)
}

const sample = `{"i": 3, "big": 9007199254740993, "d": 3.0, "h": 2.5, "s": "h\u00e9llo", "e": "", "t": true, "n": null,
	"l": [1, 2, 3], "o": {"i": 2, "s": "abc", "l": [], "a\"b": 3}, "os": [{"i": 1, "s": "h"}, {"i": 3, "l": [4]}]}`

// nativeSample is the sample as a decoder gives it to the library.
var nativeSample = map[string]any{
	"i": 3, "big": 9007199254740993, "d": 3.0, "h": 2.5, "s": "h\u00e9llo", "e": "", "t": true, "n": nil, "l": []any{1, 2, 3},
	"o":  map[string]any{"i": 2, "s": "abc", "l": []any{}, `a"b`: 3},
	"os": []any{map[string]any{"i": 1, "s": "h"}, map[string]any{"i": 3, "l": []any{4}}},
}

type writer struct{ *rand.Rand }

func (w writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w writer) field(root string) string {
	return root + w.pick(".i", ".i", ".big", ".d", ".h", ".s", ".s", ".e", ".t", ".n", ".l", ".o", ".o.i", ".o.s", ".o.l", `.o['a"b']`, ".no", ".l[1]", ".i.i")
}

func (w writer) term(root string, depth int) string {
	switch w.IntN(9) {
	case 0, 1:
		return w.pick("3", "2", "0", "-1", "3.0", "2.5", "3u", "9007199254740992.0", `"abc"`, `""`, "true", "null")
	case 2:
		return "size(" + w.field(root) + ")"
	case 3:
		return "(" + w.field(root) + w.pick(" + ", " * ") + w.field(root) + ")"
	case 4:
		return fmt.Sprintf("(%s ? %s : message.o)%s", w.test(root, depth-1), w.field(root), w.pick("", ".i"))
	}
	return w.field(root)
}

func (w writer) test(root string, depth int) string {
	switch choice := w.IntN(12); {
	case choice == 0 || depth < 0:
		return "has(" + root + w.pick(".i", ".n", ".no", ".o.s", ".o.no", ".l.i", ".no.no") + ")"
	case choice == 1:
		return w.field(root) + w.pick(".contains", ".startsWith", ".endsWith", ".matches") + w.pick(`("h")`, `("c")`, `("")`, `(message.o.s)`)
	case choice == 2:
		return w.term(root, depth) + " in " + w.pick(`[1, 3]`, `["abc", 2.5, true]`, `[2.0]`, `message.l`, `message.o`)
	case choice == 3:
		local := w.pick("x", "message")
		return "message.os." + w.pick("all", "exists", "exists_one") + "(" + local + ", " + w.test(local, depth-1) + ")"
	case choice == 4:
		return "(" + w.test(root, depth-1) + w.pick(" && ", " || ") + w.test(root, depth-1) + ")"
	case choice == 5:
		return fmt.Sprintf("(%s ? %s : %s)", w.test(root, depth-1), w.test(root, depth-1), w.test(root, depth-1))
	}
	return w.term(root, depth) + w.pick(" < ", " <= ", " == ", " != ", " >= ", " > ") + w.term(root, depth)
}

func TestRulesAgreeWithTheLibraryOnADecodedValue(t *testing.T) {
	counts := map[Outcome]int{}
	for seed := range uint64(1500) {
		source := writer{rand.New(rand.NewPCG(seed, 1))}.test("message", 2)
		tree, issues := policyEnvironment().Compile(source)
		if issues.Err() != nil {
			continue
		}
		program, err := policyEnvironment().Program(tree)
		if err != nil {
			t.Fatal(source, err)
		}
		want := Failed
		if result, _, err := program.Eval(map[string]any{"message": nativeSample}); err == nil {
			want = map[bool]Outcome{true: Holds, false: Broken}[result == types.True]
		}
		got := run(t, source, sample)
		if got > Broken {
			got = Failed
		}
		if counts[want]++; got != want {
			t.Errorf("%s: %s, and for the library it %s", source, got, want)
		}
	}
	if min(counts[Holds], counts[Broken], counts[Failed]) < 150 {
		t.Errorf("one outcome is hardly tested: %v", counts)
	}
}

func TestPromise8Bounded_CostlyRulesStopEarly(t *testing.T) {
	text, _ := json.Marshal(map[string]any{"s": strings.Repeat("a", 20_000), "l": make([]int, 5000)})
	for _, source := range []string{
		`message.l.all(a, message.l.all(b, a == b))`,
		`[message.l].all(l, l.filter(a, l.filter(b, false).size() > 0).size() == 0)`,
		`[message.l].all(l, l.all(a, !(1 in l)))`,
		`[message.s].all(s, message.l.all(a, !s.containsEmail()))`,
		`message.l.all(a, size(message.s) > 0)`,
		`message.l.all(a, message == message)`,
		`message.s.replace("a", message.s) != ""`,
		`message.s.split("").join(message.s) != ""`,
		`message.s.matches(message.s)`,
		`message.s.indexOf(message.s + "b") < 0`,
		`[message.s]` + strings.Repeat(`.map(s, s + s)`, 24) + `.size() > 0`,
		`[[1]]` + strings.Repeat(`.map(l, [l, l, l])`, 24) + `.all(l, l == l)`,
		`message.l.all(a, message.l.all(b, a == b)) || true`,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := run(t, source, string(text))
		if runtime.ReadMemStats(&after); got != TooCostly || after.TotalAlloc-before.TotalAlloc > 64<<20 {
			t.Errorf("%s %s, and took %d bytes", source, got, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestRulesThatReadALargeRecordOnceAreWithinTheLimit(t *testing.T) {
	large := `{"s": "` + strings.Repeat("word ", 500_000) + `", "l": [` + strings.Repeat(`{"n": 1, "t": "some text"},`, 100_000) + `{"n": 2}]}`
	for _, source := range []string{
		`message.l.all(item, item.n > 0)`,
		`message.l.map(item, item.n).filter(n, n == 2).size() == 1`,
		`!message.containsEmail() && !message.containsCardNumber() && !message.containsWord(["secret"])`,
		`message.s.lowerAscii().contains("word")`,
	} {
		if got := run(t, source, large); got != Holds {
			t.Errorf("%s %s", source, got)
		}
	}
}

func TestALoopOverALargeMapIsWithinTheLimit(t *testing.T) {
	entries := map[int]int{}
	for i := range 20_000 {
		entries[i] = 1
	}
	text, _ := json.Marshal(map[string]any{"a": map[string]any{"m": entries}})
	if got := run(t, `message.a.m.all(k, message.a.m[k] == 1)`, string(text)); got != Holds {
		t.Error(got)
	}
}

func TestPromise8Bounded_TypesThatDoubleAreRefused(t *testing.T) {
	if _, err := Compile(`[1]` + strings.Repeat(`.map(l, {l: l})`, 22) + `.size() > 0`); err == nil {
		t.Error("it compiles")
	}
}

func TestConfluentsFunctions(t *testing.T) {
	for function, cases := range map[string][2][]string{
		"isEmail":    {{"foo@bar.com", "a.b+c@x-y.example"}, {"foo", "", "a@b@c.com", "Ann <a@b.com>", "a b@c.com"}},
		"isHostname": {{"localhost", "a.example.", "x-1.example"}, {"local_host", "", "-a.example", "a..example"}},
		"isIpv4":     {{"127.0.0.1"}, {"foo", "256.0.0.1", "::1"}},
		"isIpv6":     {{"2001:db8:85a3:0:0:8a2e:370:7334", "::1"}, {"foo", "127.0.0.1"}},
		"isUri":      {{"http://shop.example/a?b", "urn:a:b"}, {"foo", "/a/b", "http://a b"}},
		"isUriRef":   {{"http://shop.example/a", "/a/b", "../c"}, {"", "a b"}},
		"isUuid":     {{"fa02a430-892f-4160-97cd-6e3d1bc14494"}, {"97cd-6e3d1bc14494", ""}},
	} {
		for want, texts := range cases {
			for _, text := range texts {
				for _, form := range []string{"message.%s()", `%s(message + "")`} {
					if got := run(t, fmt.Sprintf(form, function), fmt.Sprintf("%q", text)); got != []Outcome{Holds, Broken}[want] {
						t.Errorf("%s of %q %s", function, text, got)
					}
				}
			}
		}
	}
}

func TestConfluentsDecimalsAndEpochs(t *testing.T) {
	const document = `{"price": "19.90", "tenth": 0.1, "at": -1500}`
	for source, want := range map[string]string{
		`decimals.add(decimal(message.tenth), decimal("0.2"))`: "0.3", `decimals.sub(decimal(1), decimal(message.price))`: "-18.90",
		`decimals.mul(decimal(message.price), decimal(3u))`: "59.70", `decimals.mod(decimal(-7), decimal(2))`: "-1",
		`decimals.div(decimal(2), decimal(3))`: "0." + strings.Repeat("6", 37) + "7", `decimals.div(decimal(100), decimal(5))`: "20",
		`decimals.sqrt(decimal("2.25"))`: "1.5", `decimals.abs(decimals.neg(decimal(2)))`: "2", `decimals.sign(decimal(-2))`: "-1",
		`decimals.round(decimal("-2.5"))`: "-3", `decimals.round(decimal("2.345"), 2)`: "2.35", `decimals.trunc(decimal("2.349"), 2)`: "2.34",
		`decimals.trunc(decimal("2.3"), 4)`: "2.3", `decimals.floor(decimal("-0.5"))`: "-1", `decimals.ceil(decimal("-0.5"))`: "0",
		`decimals.greatest(decimal(1), decimal(2))`: "2", `decimals.least(decimal(1), decimal(2))`: "1", `decimal(b"\xff\x38", 2)`: "-2.00",
		`decimal("1.0") == decimal(1) && decimals.le(decimal(1), decimal("1.00")) && !decimals.gt(decimal(1), decimal(2))`: "true",
		`double(decimal(message.price))`: "19.9", `timestamp(message.at, 3)`: "1969-12-31T23:59:58.5Z",
	} {
		if got := run(t, fmt.Sprintf("string(%s) == %q", source, want), document); got != Holds {
			t.Errorf("%s is not %s: it %s", source, want, got)
		}
	}
	for _, source := range []string{`decimal("1e99999")`, `decimal("NaN")`, `decimals.div(decimal(1), decimal(0))`, `decimals.round(decimal(1), 1000000000000)`, `timestamp(message.at, 2)`} {
		if got := run(t, "string("+source+`) != ""`, document); got != Failed {
			t.Errorf("%s %s", source, got)
		}
	}
}

func TestHelpersTakeAnyValue(t *testing.T) {
	const document = `{"pan": 4111111111111111, "deep": [{"to": "ann@shop.example"}], "none": null}`
	for _, source := range []string{
		`message.pan.containsCardNumber()`, `!message.containsCardNumber()`, `!message.none.containsEmail()`,
		`containsEmail(message)`, `[message.pan, message.deep].containsEmail()`, `{"k": message.deep[0].to}.containsWord(["ANN"])`,
	} {
		if got := run(t, source, document); got != Holds {
			t.Errorf("%s %s", source, got)
		}
	}
}

func TestRandomBytesPassForCiphertextAndTextDoesNot(t *testing.T) {
	source, data := rand.NewChaCha8([32]byte{}), make([]byte, 300)
	for i := range 100_000 {
		_, _ = source.Read(data) // it cannot fail
		if sample := data[:shortestCiphertext+i%280]; !couldBeCiphertext(sample) {
			t.Fatalf("refused %x", sample)
		}
	}
	if text := []byte(strings.Repeat("a", 46)); couldBeCiphertext(text) || couldBeCiphertext(data[:15]) {
		t.Error("text, or less than a tag, passes")
	}
}

func FuzzCompile(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(writer{rand.New(rand.NewPCG(seed, 1))}.test("message", 2))
	}
	f.Fuzz(func(t *testing.T, source string) {
		if e, err := Compile(source); err == nil {
			runOn(t, e, sample)
		} else if strings.Contains(err.Error(), "\n") {
			t.Errorf("an error of several lines: %v", err)
		}
	})
}

func FuzzParseRuleSet(f *testing.F) {
	f.Add(`{"domainRules": [{"kind": "CONDITION", "type": "CEL_FIELD", "expr": "name == 'a' ; value > 0"}, {"type": "ENCRYPT", "tags": ["P"]}]}`, `{"tags": {"**.a": ["P"]}}`)
	f.Fuzz(func(_ *testing.T, ruleSet, metadata string) {
		if set, _ := ParseRuleSet([]byte(ruleSet), []byte(metadata)); set != nil {
			set.Compile(func(func(string, int32) bool) {})
			set.SealsField("x.a", nil)
		}
	})
}
