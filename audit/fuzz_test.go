package audit

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// FuzzLine holds the reader to encoding/json on whatever weir can write.
func FuzzLine(f *testing.F) {
	f.Add("shop", `a\"b\\`, "\xff\x00\u2028", -3)
	f.Add(`","hash":"`, `\`, `{"v":1,`, 0)
	f.Fuzz(func(t *testing.T, principal, id, reason string, count int) {
		event := Event{Kind: Violation, Client: Client{Principal: principal, ID: id}, Reason: reason, Count: count % 1e18}
		text, _, err := author{instance: "i"}.line(entry{Event: event}, head{hash: origin}, time.Now())
		must(t, err)
		var want entry
		var got Line
		must(t, json.Unmarshal(text, &want))
		inner, _ := unwrap(append([]byte("pod | "), bytes.TrimSpace(text)...))
		must(t, got.parse(inner))
		if got.Principal.String() != want.Principal || got.ClientID.String() != want.ID || got.Reason.String() != want.Reason || got.Count != int64(want.Count) {
			t.Errorf("%s was read as %+v", text, got)
		}
	})
}

// FuzzVerify wants an answer for any file, and no line passed as signed that the key did not sign.
func FuzzVerify(f *testing.F) {
	sound, err := os.ReadFile("testdata/v1/audit.jsonl")
	must(f, err)
	key, err := ReadPublicKey("testdata/v1.pub")
	must(f, err)
	f.Add(sound)
	f.Add(sound[:len(sound)-40])
	f.Add([]byte(`{"log":"{\"v\":1,\"seq\":1"}`))
	path := filepath.Join(f.TempDir(), "audit.jsonl")
	f.Fuzz(func(t *testing.T, text []byte) {
		must(t, os.WriteFile(path, text, 0o600))
		strangers := int64(0)
		checks := Checks{Partial: true, Visit: func(line *Line) {
			if !bytes.Contains(sound, line.body) {
				strangers++
			}
		}}
		checks.Keys = append(checks.Keys, key)
		proof, err := Verify([]Source{{Path: path}}, checks)
		if err == nil && proof.Whole && strangers > proof.UnsignedLines {
			t.Errorf("%d forged lines passed", strangers)
		}
	})
}
