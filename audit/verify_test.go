package audit

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
)

func TestVerifyNamesTheLineAndTheProblem(t *testing.T) {
	b := newBed(t)
	b.run(6)
	sound := b.lines()
	replace := func(old, replacement string) []byte {
		return bytes.Replace(sound[3], []byte(old), []byte(replacement), 1)
	}
	forged := rechained(t, append(slices.Clone(sound[:3]), replace("user-2", "nobody")), author{})[3]
	otherHash := slices.Concat(sound[3][:len(sound[3])-67], origin[:], []byte("\"}\n"))
	for name, c := range map[string]struct {
		instead [][]byte // of lines 4 and 5
		problem Problem
		line    int
	}{
		"a field":          {[][]byte{replace("user-2", "nobody"), sound[4]}, Edited, 4},
		"a hash":           {[][]byte{otherHash, sound[4]}, Edited, 4},
		"a field and hash": {[][]byte{forged, sound[4]}, Edited, 5},
		"cut short":        {[][]byte{sound[3][:80], []byte("\n"), sound[4]}, Edited, 4},
		"removed":          {[][]byte{sound[4]}, Removed, 4},
		"both removed":     {nil, Removed, 4},
		"swapped":          {[][]byte{sound[4], sound[3]}, Reordered, 4},
		"repeated":         {[][]byte{sound[3], sound[3], sound[4]}, Inserted, 5},
		"an old line":      {[][]byte{sound[1], sound[3], sound[4]}, Inserted, 4},
		"a changed copy":   {[][]byte{replace("user-2", "nobody"), sound[3], sound[4]}, Inserted, 4},
		"a forged line":    {[][]byte{forged, sound[3], sound[4]}, Inserted, 4},
		"other JSON":       {[][]byte{[]byte(`{"event":"violation"}` + "\n"), sound[3], sound[4]}, Inserted, 4},
	} {
		t.Run(name, func(t *testing.T) {
			b.save(slices.Concat(sound[:3], c.instead, sound[5:])...)
			proof := b.verify()
			if wantFindings(t, proof, c.problem); proof.Findings[0].Line != c.line {
				t.Errorf("got %v, want line %d", proof.Findings, c.line)
			}
		})
	}
}

func TestAnyChangedByteIsFound(t *testing.T) {
	b := newBed(t).signed()
	b.run(1)
	text := bytes.Join(b.lines(), nil)
	for i := range text {
		text[i] ^= 1
		b.save(text)
		text[i] ^= 1
		if i < len(text)-1 && verify(t, Checks{}, b.path).Whole {
			t.Fatalf("byte %d of\n%s", i, text)
		}
	}
}

// rechained is what somebody can do who can write the file: make every hash right again.
func rechained(t *testing.T, lines [][]byte, by author) (forged [][]byte) {
	t.Helper()
	last := head{hash: origin}
	for _, line := range lines {
		var e entry
		must(t, json.Unmarshal(line, &e))
		by.instance, last.log = e.Instance, e.Log
		line, next, err := by.line(e, last, Text(e.Time).Time())
		must(t, err)
		forged, last = append(forged, line), next
	}
	return forged
}

func TestOnlyTheKeyOrAnExpectedHeadFindsARewrite(t *testing.T) {
	b := newBed(t).signed()
	b.run(3)
	sound, head := b.lines(), b.verify().Chains[0].Head
	edited := slices.Clone(sound)
	edited[4] = bytes.Replace(edited[4], []byte("user-1"), []byte("nobody"), 1)
	_, otherKey, err := ed25519.GenerateKey(nil)
	must(t, err)

	keepingSignatures := slices.Clone(edited)
	prev := origin
	for i, line := range keepingSignatures {
		body, _, _ := bytes.Cut(line, []byte(hashField))
		prev = hashOf(slices.Concat(prev[:], body))
		keepingSignatures[i] = fmt.Appendf(nil, "%s%s%s\"}\n", body, hashField, prev)
	}
	for want, forgeries := range map[Problem][][][]byte{
		Unsigned:     {rechained(t, edited, author{})},
		BadSignature: {rechained(t, edited, author{key: otherKey}), keepingSignatures},
	} {
		for _, forgery := range forgeries {
			b.save(forgery...)
			wantFindings(t, verify(t, Checks{}, b.path))
			wantFindings(t, verify(t, Checks{Heads: []string{head}}, b.path), MissingHead)
			wantFindings(t, b.verify(), want)
			b.run(1) // weir's later signatures must not vouch for it
			wantFindings(t, b.verify(), want)
		}
	}
	if b.save(keepingSignatures...); b.verify().Findings[0].Line != 6 {
		t.Errorf("got %v, want the checkpoint after the edit", b.verify().Findings)
	}

	b.save(sound[:4]...)
	wantFindings(t, b.verify())
	wantFindings(t, verify(t, Checks{Heads: []string{head}}, b.path), MissingHead)
	b.save(sound...)
	b.run(1)
	wantFindings(t, verify(t, Checks{Heads: []string{head}}, b.path))
}

func TestALiveProcessDoesNotVouchForAnAppendedLine(t *testing.T) {
	b := newBed(t).signed()
	log := b.open(Options{})
	var last Line
	must(t, last.parse(bytes.TrimSpace(b.lines()[1])))
	forged, _, err := author{instance: string(last.Instance)}.line(entry{Event: violation("framed")}, head{string(last.log), last.Seq, last.hash}, time.Now())
	must(t, err)
	b.save(append(b.lines(), forged)...)
	must(t, log.Close())
	wantFindings(t, b.verify(), Unsigned)
}

func TestCollectedLogs(t *testing.T) {
	b := newBed(t).signed()
	var replicas [2][][]byte
	for i := range replicas {
		log, out := b.stream()
		recordEach(t, log, 3)
		must(t, log.Close())
		replicas[i] = out.lines()
	}
	killed := len(replicas[1]) - 2
	var mixed [][]byte
	for i, line := range replicas[0] {
		mixed = append(mixed, line, []byte("level=INFO msg=listening\n"))
		if i < killed {
			mixed = append(mixed, replicas[1][i])
		}
	}
	inObject := func(field string) func([]byte) []byte {
		return func(line []byte) []byte {
			object, err := json.Marshal(map[string]string{field: string(line), "stream": "stdout"})
			must(t, err)
			return append(object, '\n')
		}
	}
	prefixed := func(prefix string) func([]byte) []byte {
		return func(line []byte) []byte { return append([]byte(prefix), line...) }
	}
	for name, wrap := range map[string]func([]byte) []byte{
		"plain":            prefixed(""),
		"kubectl":          prefixed("[pod/weir-0/weir] "),
		"CRI":              prefixed("2027-01-04T10:00:00.000000000Z stdout F "),
		"log":              inObject("log"),
		"message":          inObject("message"),
		"CRI in an object": func(line []byte) []byte { return inObject("log")(prefixed("2027-01-04T10:00:00Z stdout F ")(line)) },
		"CRLF":             func(line []byte) []byte { return bytes.ReplaceAll(line, []byte("\n"), []byte("\r\n\r\n")) },
	} {
		t.Run(name, func(t *testing.T) {
			var lines [][]byte
			for _, line := range mixed {
				lines = append(lines, wrap(line))
			}
			b.save(lines...)
			proof := b.verify()
			wantFindings(t, proof)
			if c := proof.Chains; len(c) != 2 || !c[0].Spans[0].Stopped || c[1].Spans[0].Stopped || c[1].LastSeq != int64(killed) ||
				c[1].Spans[0].To.Before(c[1].Spans[0].From) || proof.Skipped != int64(len(replicas[0])) {
				t.Errorf("got %+v", proof)
			}
			b.save(slices.Delete(slices.Clone(lines), 6, 7)...)
			wantFindings(t, b.verify(), Removed)
			b.save(lines[6:]...)
			wantFindings(t, b.verify(), MissingStart, MissingStart)
			wantFindings(t, verify(t, Checks{Keys: b.keys, Partial: true}, b.path))
		})
	}
}

func TestArchivedAndResavedFilesVerify(t *testing.T) {
	b := newBed(t)
	b.Rotate.Size = 1024
	b.run(6)
	b.zipOldest()
	b.save([]byte("\ufeff"), bytes.Join(b.lines(), []byte("\r\n")))
	wantFindings(t, b.verify())
}

func TestAnArchiveVerifiesUnderAnyName(t *testing.T) {
	b := newBed(t)
	b.Rotate.Size = 1024
	b.run(6)
	b.zip(b.path)
	wantFindings(t, verify(t, Checks{}, b.path+".gz"))
	must(t, os.Rename(b.path+".gz", b.path))
	wantFindings(t, b.verify())
}

func TestFindingsNameAReviewersSlip(t *testing.T) {
	b := newBed(t)
	b.run(1)
	copied := filepath.Join(t.TempDir(), "copy")
	must(t, os.WriteFile(copied, bytes.Join(b.lines(), nil), 0o600))
	for want, paths := range map[string][]string{"folders within it are not searched": {t.TempDir()}, "if a file was copied": {b.path, copied}} {
		if proof := verify(t, Checks{}, paths...); proof.Whole || !strings.Contains(proof.Findings[0].Message, want) {
			t.Errorf("got %v, want %q", proof.Findings, want)
		}
	}
}

func TestNoEventsProveNothing(t *testing.T) {
	b := newBed(t)
	b.run(0)
	for _, text := range []string{"", "level=INFO\n", strings.Repeat("x", 3*maxLine)} {
		b.save([]byte(text))
		wantFindings(t, b.verify(), Empty)
	}
}

// Never write testdata/v1 anew: users hold logs like it.
func TestALogOfFormat1StillVerifiesAndGoesOn(t *testing.T) {
	const head = "d3ab73dd6b163c6da2cd5e37d8dbf3c83b5dd8435fc0ab6756d749042fcb48d5"
	key, err := ReadPublicKey("testdata/v1.pub")
	must(t, err)
	b := newBed(t)
	must(t, os.CopyFS(strings.TrimSuffix(b.path, "audit.jsonl"), os.DirFS("testdata/v1")))
	b.keys = append(b.keys, key)
	b.signed().run(1)
	proof := verify(t, Checks{Keys: b.keys, Heads: []string{head}}, b.path)
	wantFindings(t, proof)
	wantNotes(t, proof, Expired, Torn)
}

func (b *bed) zipOldest() { b.zip(b.rotated()[0]) }

func (b *bed) zip(path string) {
	text, err := os.ReadFile(path)
	must(b.t, err)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err = zipper.Write(text)
	must(b.t, err)
	must(b.t, zipper.Close())
	must(b.t, os.WriteFile(path+".gz", zipped.Bytes(), 0o600))
	must(b.t, os.Remove(path))
}
