package pattern

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

const ample = 1 << 26

func mustCompile(t *testing.T, source string) *Pattern {
	t.Helper()
	p, err := Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return p
}

func TestPatternsFromTheField(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	for _, test := range []struct{ source, match, miss string }{
		{`^(?=.*[A-Z])(?=.*\d).{8,}$`, "passWord1", "password1"},
		{`^(?!\s*$).+`, " a", "  "},
		{`^((?!--).)*$`, long + "-", long + "--"},
		{`^(?!\s)(.|\n)*$`, long + "\n", " " + long},
		{`(?<=é|\$\s*)\d`, "$  4", "e4"},
		{`(?<!-)\b\d+$`, "é 42", "-42"},
		{`^\d{4}(-?)\d\d\1\d\d$`, "2026-03-01", "2026-0301"},
		{`^(?<quote>['"]).*\k<quote>$`, `'a'`, `'a"`},
		{`^(?!.*(.)\1{2})`, "aabb", "abbb"},
		{`^[\u4e00-\u9fa5]+$`, "杭州", "杭z"},
		{`^\uD83D\uDE00\u{1F601}\x41\cJ$`, "😀😁A\n", "😀😁A"},
		{`^.{1,4000}$`, long[:4000], long[:4001]},
		{`^[\s\S]{0,65535}$`, long[:65535], long[:65536]},
		{`^(\w{1,63}\.){1,125}$`, "a.b.", "a..b."},
		{`^[\w-.]+\@[a-\d]\/$`, "a-.@-/", "a@b/"},
		{`^[^]$|[]`, "\n", "ab"},
		{`^a{,2}}]$`, "a{,2}}]", "aa"},
		{`^\s\S$`, "\u00a0é", "\u00a0\u2003"},
		{`^.$`, "😀", "\r"},
		{`^a$`, "a", "a\n"},
		{`^\p{Lu}\P{L}\p{Script=Greek}\pN$`, "É1λ٣", "é1λ٣"},
		{`(?i)^abc(?-i:d)$`, "AbCd", "AbCD"},
		{`(?s)\A\p{Alpha}.\p{IsLatin}\z`, "a\né", "é\né"},
		{`(?m)^b$`, "a\nb\nc", "ab"},
		{`^\Qa.b\E$`, "a.b", "axb"},
		{`^a++b|^(?>c*)c`, "aab", "ccc"},
		{`^(a*)*?b\b`, "aab", "aa"},
	} {
		p := mustCompile(t, test.source)
		for text, want := range map[string]bool{test.match: true, test.miss: false} {
			data := []byte(text)
			if got, cost := p.Match(data, ample); got != want || cost > ample {
				t.Errorf("%s on %.20q: %t at a cost of %d", test.source, text, got, cost)
			}
			if allocations := testing.AllocsPerRun(1, func() { p.Match(data, ample) }); allocations > 0 {
				t.Errorf("%s allocates", test.source)
			}
		}
	}
}

func TestMalformedPatternsAreRefused(t *testing.T) {
	for _, source := range []string{
		`(`, `)`, `[a`, `[a-`, `a**`, `*`, `a{2,1}`, `[z-a]`, `\`, `\p{Nonsense}`, `(a)\2`, `\k<b>`, `(?x)`,
		strings.Repeat("(", 300) + strings.Repeat(")", 300), strings.Repeat("a", maxLength+1),
	} {
		if _, err := Compile(source); err == nil || Check(source) == nil {
			t.Errorf("%.20s was accepted", source)
		}
	}
}

func TestPromise8Bounded_Backtracking(t *testing.T) {
	text := []byte(strings.Repeat("a", 50_000) + "!")
	if matched, cost := mustCompile(t, `^(a+)+$`).Match(text, ample); matched || cost != len(text) {
		t.Errorf("a regular pattern gave %t at a cost of %d", matched, cost)
	}
	for _, source := range []string{`^(?=a)(a+)+$`, `^(?=a)(aa|a)*$`, `(?<=a*b)`, `(){999999999}\b`} {
		const budget = 1 << 21
		if _, cost := mustCompile(t, source).Match(text, budget); cost <= budget || cost > 2*budget {
			t.Errorf("%s cost %d", source, cost)
		}
	}
}

func generate(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var source string
	for range random.IntN(4) {
		switch kind := random.IntN(8); {
		case kind == 0:
			source += pick("^", "$", "|", "|", `\b`)
			continue
		case kind <= 2 && depth > 0:
			source += pick("(", "(?:", "(?i:") + generate(random, depth-1) + ")"
		default:
			source += pick("a", "b", "é", ".", "[ab]", "[^a]", `\w`, `\D`, `\p{L}`)
		}
		source += pick("", "", "", "*", "+", "?", "{2}", "{1,3}", "{2,}", "*?", "??")
	}
	return source
}

// agree holds both engines to Go's, on syntax and text where the dialects mean the same.
func agree(t *testing.T, seed uint64, texts ...string) {
	source := generate(rand.New(rand.NewPCG(seed, 1)), 2)
	oracle, plain, backtracking := regexp.MustCompile(source), mustCompile(t, source), mustCompile(t, "(?=)(?:"+source+")")
	for _, text := range texts {
		for _, p := range []*Pattern{plain, backtracking} {
			const budget = 1 << 20
			if got, cost := p.Match([]byte(text), budget); cost <= budget && got != oracle.MatchString(text) {
				t.Fatalf("%s on %q gave %t", p, text, got)
			}
		}
	}
}

func TestBothEnginesAgreeWithGo(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("aaabbAé1 \n")
	for seed := range uint64(1500) {
		texts := make([]string, 20)
		for i := range texts {
			for range random.IntN(7) {
				texts[i] += string(letters[random.IntN(len(letters))])
			}
		}
		agree(t, seed, texts...)
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`^(?<a>[\u0041-Z\d]{1,3}|\p{L})(?!x)\1(?<=.)$`, "ABAB", uint64(1))
	f.Add(`(?i)(a|\Qb\E)*+[^]`, "aé", uint64(2))
	f.Fuzz(func(t *testing.T, source, text string, seed uint64) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\u2028\u2029") {
			return
		}
		agree(t, seed, text)
		if p, err := Compile(source); err == nil {
			p.Match([]byte(text), 1<<16)
		}
	})
}
