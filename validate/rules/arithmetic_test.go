package rules

import (
	"encoding/json"
	"testing"
)

func TestArithmeticInPlaceAgreesWithTheLibrary(t *testing.T) {
	numbers := []string{"message.i", "message.big", "message.h", "double(message.i)", "size(message.l)", "message.s", "message.t"}
	for _, x := range numbers {
		for _, y := range numbers {
			for _, operator := range []string{" + ", " - ", " * "} {
				direct, err := Compile(x + operator + y + " == message.want")
				if err != nil {
					continue // the types are known to differ
				}
				tree, _ := policyEnvironment().Compile(x + operator + y)
				program, _ := policyEnvironment().Program(tree)
				result, _, err := program.Eval(map[string]any{"message": nativeSample})
				want := []byte("0")
				if err == nil {
					want, _ = json.Marshal(result.Value())
				}
				if got := runOn(t, direct, `{"want": `+string(want)+","+sample[1:]); err == nil && got != Holds || err != nil && got <= Broken {
					t.Errorf("%s%s%s == %s %s; the library's error is %v", x, operator, y, want, got, err)
				}
			}
		}
	}
}
