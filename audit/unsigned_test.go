package audit

import (
	"bytes"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

// appendCutWrite adds, with no key, what looks like a write that a crash cut before its checkpoint.
func (b *bed) appendCutWrite(e entry) {
	lines := b.lines()
	var last Line
	must(b.t, last.parse(bytes.TrimSpace(lines[len(lines)-1])))
	forged, _, err := author{instance: string(last.Instance)}.line(e, head{string(last.log), last.Seq, last.hash}, time.Now())
	must(b.t, err)
	b.save(append(lines, forged, []byte(lineOpening))...)
}

func TestOnlyASignedEventExcusesADeletedFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t).signed()
		aged(b, 3)
		next, err := readFirstLine(b.rotated()[1])
		must(t, err)
		must(t, os.Remove(b.rotated()[0]))
		b.appendCutWrite(entry{Event: Event{Kind: Pruned, Digest: next.prev}, Through: next.seq - 1, Before: stamp(time.Now())})
		wantFindings(t, b.verify(), MissingFile)
		b.run(1)
		wantFindings(t, b.verify(), MissingFile)
	})
}

func TestACutWriteTakesBackNoSignedCount(t *testing.T) {
	for want, entries := range map[bool][]entry{
		true: {{Event: violation("shop")}},
		false: {
			{Event: Event{Kind: Violation, Count: -1}},
			{Event: Event{Kind: Totals}, Sums: Sums{Unchecked: -1}},
		},
	} {
		for _, e := range entries {
			b := newBed(t).signed()
			b.run(1)
			if b.appendCutWrite(e); b.verify().Whole != want {
				t.Errorf("%+v: findings are %v", e, b.verify().Findings)
			}
		}
	}
}
