package decimal

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func number(text string) Number {
	n, _ := Parse([]byte(text), nil)
	return n
}

func agree(t *testing.T, a, b string) {
	x, y := number(a), number(b)
	ratX, _ := new(big.Rat).SetString(a)
	ratY, _ := new(big.Rat).SetString(b)
	if got, want := x.Compare(y), ratX.Cmp(ratY); got != want || bytes.Equal(x.AppendKey(nil), y.AppendKey(nil)) != (want == 0) {
		t.Errorf("%s against %s gave %d, or the wrong keys", a, b, got)
	}
	if x.IsInteger() != ratX.IsInt() {
		t.Errorf("%s is an integer: %t", a, x.IsInteger())
	}
	if ratY.Sign() > 0 && NewDivisor(y).Divides(x) != new(big.Rat).Quo(ratX, ratY).IsInt() {
		t.Errorf("wrong on whether %s is a multiple of %s", a, b)
	}
}

func TestAgreesWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	generate := func() string {
		return pick("", "", "-") + pick("0", "1", "3", "10", "125", "1024", "18446744073709551615", "18446744073709551616", "36893488147419103232") +
			pick("", "", ".0", ".5", ".01", ".250", ".0000000000000000000003") + pick("", "", "e0", "E+2", "e-2", "e021", "e-30", "e90")
	}
	for range 30_000 {
		agree(t, generate(), generate())
	}
}

func TestVastNumbersNeedNoVastArithmetic(t *testing.T) {
	vast, long := number("1e999999999999999999"), number(strings.Repeat("3", 100_000))
	if !vast.IsInteger() || vast.Compare(long) != 1 || number("1e-999999999").Compare(number("0")) != 1 {
		t.Error("wrong order")
	}
	three := NewDivisor(number("3"))
	if three.Divides(vast) || !three.Divides(long) || !NewDivisor(number("0.1024")).Divides(vast) {
		t.Error("wrong multiples")
	}
}

func FuzzAgainstRationals(f *testing.F) {
	wellFormed := regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,3})?$`)
	f.Add("19.99", "0.01")
	f.Add("-0.0e5", "12345678901234567890123E-4")
	f.Fuzz(func(t *testing.T, a, b string) {
		if wellFormed.MatchString(a) && wellFormed.MatchString(b) {
			agree(t, a, b)
		}
	})
}
