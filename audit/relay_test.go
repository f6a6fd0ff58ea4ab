package audit

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTheVisitorSeesEveryLineInOrder(t *testing.T) {
	const count = 3 * bundles * bundleLines
	reason := func(seq int64) string { return fmt.Sprint(seq, strings.Repeat("x", int(seq%2000*(seq/2000%2)))) }
	b := newBed(t)
	b.run(0)
	var lines [][]byte
	for last := (head{hash: origin}); last.seq < count; {
		line, next, err := author{instance: "i"}.line(entry{Event: Event{Kind: Refused, Reason: reason(last.seq + 1)}}, last, time.Now())
		must(t, err)
		lines, last = append(lines, line, []byte("level=INFO\n")), next
	}
	b.save(lines...)
	var seen, wrong int64
	wantFindings(t, verify(t, Checks{Visit: func(line *Line) {
		if seen++; line.Seq != seen || line.Reason.String() != reason(seen) {
			wrong++
		}
	}}, b.path))
	if seen != count || wrong > 0 {
		t.Errorf("saw %d of %d lines, %d of them wrong", seen, count, wrong)
	}
}
