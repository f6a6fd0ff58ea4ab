package main

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Every planted secret holds one of the first two. The third is a client ID, which weir does show.
const (
	secret       = "xq7hushz"
	secretNumber = "4815162342"
	shown        = "kv3shown"
)

func TestPromise7PayloadsStayPrivate_InAllThatWeirWrites(t *testing.T) {
	t.Parallel()
	params := scriptParams()
	params.Dir, params.Files = "", []string{"testdata/secrets.txtar"}
	testscript.Run(t, params)
}

func init() {
	scriptCommands["private"] = func(ts *testscript.TestScript, neg bool, files []string) {
		scriptSearch(ts, neg, files, secret, secretNumber)
	}
	scriptCommands["shows"] = func(ts *testscript.TestScript, neg bool, files []string) { scriptSearch(ts, !neg, files, shown) }
}

func scriptSearch(ts *testscript.TestScript, wanted bool, files []string, marks ...string) {
	for _, file := range files {
		text := ts.ReadFile(file)
		if found := findMark(text, marks...); text == "" || wanted != (found != "") {
			ts.Fatalf("%s has %d bytes, and the search finds %q", file, len(text), found)
		}
	}
}

// findMark returns the text around a mark, in whichever spelling it has.
func findMark(text string, marks ...string) string {
	var spellings []string
	for _, mark := range marks {
		raw := []byte(mark)
		spellings = append(spellings, mark, hex.EncodeToString(raw), fmt.Sprintf("% x", raw), strings.Trim(fmt.Sprintf("%d", raw), "[]"))
		for start := range 3 {
			aligned := raw[start:][:(len(raw)-start)/3*3]
			spellings = append(spellings, base64.StdEncoding.EncodeToString(aligned), base64.URLEncoding.EncodeToString(aligned))
		}
	}
	folded := bytes.Map(func(r rune) rune { return min(r, 0x7f) }, []byte(text))
	lower := bytes.ToLower(folded)
	for _, spelling := range spellings {
		if at := bytes.Index(lower, []byte(strings.ToLower(spelling))); at >= 0 {
			return string(folded[max(0, at-200):min(len(folded), at+200)])
		}
	}
	return ""
}

func TestTheSearchForSecretsFindsEverySpelling(t *testing.T) {
	for _, before := range []string{"", "\xff", "ab"} {
		leak := []byte(before + secret + "?")
		for _, text := range []string{
			string(leak), fmt.Sprintf("%q", bytes.ToUpper(leak)), fmt.Sprintf("%X", leak), fmt.Sprintf("% x", leak), fmt.Sprintf("%d", leak),
			base64.StdEncoding.EncodeToString(leak), base64.RawURLEncoding.EncodeToString(leak),
		} {
			if findMark(text, secret) == "" || findMark(text, shown) != "" {
				t.Errorf("the search is wrong about %q", text)
			}
		}
	}
}

func TestEveryCodeHasAnOffence(t *testing.T) {
	source := readDocPage(t, "validate/violation.go").prose
	declared := regexp.MustCompile(`\bCode += "(\w+)"`).FindAllStringSubmatch(source, -1)
	if len(declared) == 0 {
		t.Fatal("found no codes")
	}
	for _, code := range declared {
		if !slices.ContainsFunc(offences(nil), func(o offence) bool { return string(o.code) == code[1] }) {
			t.Errorf("no offence causes %s, so nothing shows that its reports keep secrets", code[1])
		}
	}
}
