package audit

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"weir/config"
)

func TestTheChainRunsOnAcrossRotationRestartsAndKeys(t *testing.T) {
	b := newBed(t).signed()
	b.Rotate.Size = 2048
	b.run(10)
	b.signed().run(10)
	for _, path := range []string{b.path, filepath.Dir(b.path)} {
		proof := verify(t, Checks{Keys: b.keys}, path)
		wantFindings(t, proof)
		if spans := proof.Chains[0].Spans; proof.Files < 5 || len(proof.Chains) != 1 || len(spans) != 2 || !spans[0].Stopped || !spans[1].Stopped {
			t.Errorf("got %+v", proof)
		}
	}
	wantFindings(t, verify(t, Checks{Keys: b.keys[1:]}, b.path), BadSignature)
}

func TestAMissingFileIsFound(t *testing.T) {
	b := newBed(t)
	b.Rotate.Size = 1024
	b.run(12)
	names := append(b.rotated(), b.path)
	for i := range names {
		rest := slices.Delete(slices.Clone(names), i, i+1)
		must(t, os.Rename(names[i], filepath.Dir(b.path)+"-away"))
		wantFindings(t, verify(t, Checks{}, filepath.Dir(b.path)), MissingFile)
		slices.Reverse(rest)
		if atAnEnd := i == 0 || i == len(names)-1; verify(t, Checks{Partial: true}, rest...).Whole != atAnEnd {
			t.Errorf("--partial is wrong without file %d", i)
		}
		must(t, os.Rename(filepath.Dir(b.path)+"-away", names[i]))
	}
	must(t, os.Remove(b.path))
	b.run(1)
	wantFindings(t, b.verify(), MissingFile)
}

func TestRotationDuringVerifyIsNoMissingFile(t *testing.T) {
	b := newBed(t)
	b.Rotate.Size = 1024
	b.run(4)
	sources, err := Find([]string{b.path})
	must(t, err)
	b.run(8)
	proof, err := Verify(sources, Checks{})
	must(t, err)
	if wantFindings(t, proof); proof.Files != len(b.rotated())+1 || proof.Files < len(sources)+2 {
		t.Errorf("read %d files, having listed %d", proof.Files, len(sources))
	}
}

func TestLinesCutFromALiveFileAreFound(t *testing.T) {
	b := newBed(t)
	log := b.open(Options{})
	recordEach(t, log, 5)
	b.save(b.lines()[:3]...)
	must(t, log.Close())
	wantFindings(t, b.verify(), Removed)
}

// aged runs a log, which rotates by age, for so many days.
func aged(b *bed, days int) {
	log := b.open(Options{})
	must(b.t, log.Close())
	for range days {
		time.Sleep(24 * time.Hour)
		log = b.open(Options{})
		synctest.Wait()
		must(b.t, log.Close())
	}
}

func TestPruningIsNoTampering(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t).signed()
		b.Keep = config.Duration(60 * time.Hour)
		aged(b, 2)
		b.zipOldest()
		aged(b, 6)
		if got := len(b.rotated()); got != 3 {
			t.Errorf("%d files are kept", got)
		}
		wantFindings(t, b.verify())
		wantNotes(t, b.verify(), Expired)
		must(t, os.Remove(b.rotated()[0]))
		wantFindings(t, b.verify(), MissingFile)
	})
}

func TestPruningHidesNoTampering(t *testing.T) {
	swap := func(t *testing.T, path, old, replacement string) {
		text, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, bytes.Replace(text, []byte(old), []byte(replacement), 1), 0o600))
	}
	t.Run("an edited file is kept", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			b := newBed(t)
			aged(b, 2)
			swap(t, b.rotated()[0], "start", "other")
			b.Keep = config.Duration(24 * time.Hour)
			aged(b, 3)
			wantFindings(t, b.verify(), Edited)
		})
	})
	t.Run("a file that was made to look old is missed", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			b := newBed(t)
			aged(b, 2)
			next := b.rotated()[1]
			swap(t, next, `"time":"2000`, `"time":"1990`)
			b.Keep = config.Duration(400 * 24 * time.Hour)
			aged(b, 1)
			swap(t, next, `"time":"1990`, `"time":"2000`)
			wantFindings(t, b.verify(), MissingFile)
		})
	})
}

func TestWritersShareOneFile(t *testing.T) {
	b := newBed(t).signed()
	b.Rotate.Size = 8192
	var writers sync.WaitGroup
	for _, visitor := range []string{"", "", "dlq replay"} {
		log := b.open(Options{Visitor: visitor})
		writers.Go(func() {
			for i := range 30 {
				if err := log.Record(Event{Kind: Replay, Topic: fmt.Sprint(i), Count: 1}); err != nil {
					t.Error(err)
				}
			}
			if err := log.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	replays := 0
	proof := verify(t, Checks{Keys: b.keys, Visit: func(line *Line) { replays += int(line.Count) }}, b.path)
	wantFindings(t, proof)
	if spans := proof.Chains[0].Spans; replays != 90 || len(spans) != 3 || spans[2].Command != "dlq replay" {
		t.Errorf("%d replays in %+v", replays, spans)
	}
}

func TestATornLineIsToldFromTamperingAndMended(t *testing.T) {
	b := newBed(t).signed()
	b.run(2)
	lines := b.lines()
	whole, last := bytes.Join(lines[:len(lines)-1], nil), lines[len(lines)-1]
	for _, torn := range [][]byte{last[:1], last[:9], last[:100], last[:len(last)-2], append(last[:50:50], 0, 0, 0), make([]byte, 512)} {
		b.save(whole, torn)
		for range 2 {
			wantFindings(t, b.verify())
			if notes := problems(b.verify().Notes); len(notes) != 2 || !slices.Contains(notes, Torn) || b.verify().UnsignedLines != 1 {
				t.Fatalf("%q gave %v", torn, notes)
			}
			b.run(1)
		}
	}

	b.keys = nil
	b.save(whole, last[:len(last)-1])
	b.run(1)
	wantFindings(t, b.verify())
	wantNotes(t, b.verify())
	for _, tail := range []string{string(last[:100]) + "\n", "hello", string(lines[1][:100]), strings.Replace(string(last[:len(last)-1]), "check", "other", 1)} {
		if b.save(whole, []byte(tail)); b.verify().Whole {
			t.Errorf("%q passed for a torn line", tail)
		}
	}
	b.save(whole, []byte("hello"))
	b.run(1)
	wantFindings(t, b.verify(), Inserted)
}

func TestOpenLeavesOtherFilesAlone(t *testing.T) {
	b := newBed(t)
	b.run(0)
	later := bytes.Replace(b.lines()[0], []byte(`"v":1`), []byte(`"v":2`), 1)
	for text, want := range map[string]string{"upstream: {}\n": "something else", "notes": "something else", string(later): "later format"} {
		b.save([]byte(text))
		_, err := Open(Options{Settings: &b.AuditLog, Logger: quiet})
		if err == nil || !strings.Contains(err.Error(), want) || string(bytes.Join(b.lines(), nil)) != text {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
