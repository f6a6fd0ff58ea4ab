package audit

import (
	"bytes"
	"fmt"
	"time"
)

// chain is the state of one Chain while it is read. After a break it goes on from the
// line at hand, so that one change makes one finding.
type chain struct {
	*Chain
	inFiles     bool
	first, last Place
	prev, head  hash // of the last two lines
	due         hash // what the last line's hash should have been
	unreadable  int64
	torn        bool

	edit       *Finding // about the last line
	gap        *Finding
	gapFrom    int64
	gapTo      int64
	stray      int64 // the seq of the last line that came too late
	startPrev  string
	startTime  time.Time
	startKnown bool     // seq 1 is there, or pruning accounts for the start
	pruned     *Finding // accounts for it, once a checkpoint follows

	spans map[string]*Span
	signatures
}

// couldFollow tells whether a torn line begins as the next line would.
func (c *chain) couldFollow(text []byte) bool {
	next := fmt.Appendf(nil, `%s%d,"seq":%d,`, lineOpening, formatVersion, c.LastSeq+1)
	text = bytes.TrimRight(text, "\x00")
	return bytes.HasPrefix(text, next) || bytes.HasPrefix(next, text)
}

// follow checks that a line comes next.
func (v *verifier) follow(c *chain, line *Line, at Place) {
	prev, linked := c.head, true
	switch next := c.LastSeq + 1; {
	case c.LastSeq == 0:
		c.FirstSeq, c.first, c.startKnown = line.Seq, at, line.Seq == 1
		c.startPrev, c.startTime = string(line.prev), line.Time.Time()
		prev, linked = origin, line.Seq == 1
	case line.Seq > next:
		v.missed(c, line, at)
		linked = false
	case line.Seq < next:
		if !v.cameLate(c, line, at) {
			return
		}
		linked = false
	}
	if !linked && len(line.prev) > 0 {
		prev, linked = hash(line.prev), true
	}
	due := line.hash
	if linked {
		due = v.hashAfter(&prev, line)
	}
	// If only the last line's hash was changed, that has been reported.
	if due != line.hash && c.edit != nil && v.hashAfter(&c.due, line) == line.hash {
		prev, due = c.due, line.hash
	}
	c.edit = nil
	if due != line.hash {
		c.edit = v.find(at, Edited, "seq %d does not match its hash: it was changed, or the line before it was replaced", line.Seq)
	}
	if v.SignaturesChecked {
		v.cover(c, line, at, linked && due == line.hash)
	}
	c.prev, c.head, c.due, c.LastSeq, c.last, c.unreadable, c.torn = prev, line.hash, due, line.Seq, at, 0, false
}

func (v *verifier) missed(c *chain, line *Line, at Place) {
	c.gapFrom, c.gapTo = c.LastSeq+1+c.unreadable, line.Seq-1
	switch missing := seqs(c.gapFrom, c.gapTo); {
	case c.gapFrom > c.gapTo:
	case at.File != c.last.File && len(line.prev) > 0:
		c.gap = v.find(at, MissingFile, "%s should come between %s and this file: a file is gone, or that one was cut short", missing, c.last.File)
	default:
		c.gap = v.find(at, Removed, "%s should come before this line", missing)
	}
}

// cameLate deals with a seq that has passed. It returns whether the chain goes on from this line.
func (v *verifier) cameLate(c *chain, line *Line, at Place) bool {
	inARow := c.stray != 0 && line.Seq == c.stray+1
	c.stray = line.Seq
	switch {
	case c.gap != nil && c.gapFrom <= line.Seq && line.Seq <= c.gapTo:
		if c.gap.Problem != Reordered {
			c.gap.Problem = Reordered
			c.gap.Message = fmt.Sprintf("this line comes before seq %d, which is at %s:%d", line.Seq, at.File, at.Line)
		}
		return inARow && line.Seq < c.gapTo
	case line.Seq == c.LastSeq && line.hash != c.head && v.hashAfter(&c.prev, line) == line.hash,
		line.Seq == c.LastSeq && line.hash == c.head && c.edit != nil:
		if c.edit == nil {
			c.edit = v.find(c.last, Inserted, "")
		}
		c.edit.Problem, c.edit.Message = Inserted, fmt.Sprintf("this line claims seq %d, as does the next", line.Seq)
		return true
	case line.Seq < c.FirstSeq && !inARow:
		v.find(at, Reordered, "seq %d comes after seq %d", line.Seq, c.LastSeq)
		c.startKnown = c.startKnown || line.Seq == 1
	case !inARow && at.File != c.last.File:
		v.find(at, Inserted, "seq %d comes again, after seq %d in %s; if a file was copied, give only one of the two", line.Seq, c.LastSeq, c.last.File)
	case !inARow:
		v.find(at, Inserted, "seq %d comes again, after seq %d", line.Seq, c.LastSeq)
	}
	return false
}

// observe notes what a line says of its process and of the log itself.
func (v *verifier) observe(c *chain, line *Line, at Place) {
	span := c.spans[string(line.Instance)]
	if span == nil {
		span = &Span{Instance: line.Instance.String(), From: line.Time.Time()}
		c.spans[string(line.Instance)], c.Spans = span, append(c.Spans, span)
		v.instances++
	}
	span.Lines++
	span.last = append(span.last[:0], line.Time...)
	switch Kind(line.Kind) {
	case Start:
		span.Command, span.Version = line.command.String(), line.Version.String()
	case Stop:
		span.Stopped = true
	case Checkpoint:
		c.Signed = c.Signed || len(line.sig) > 0
	case Outage:
		v.note(at, Interrupted, "the log could not be written from %s to %s: %s", line.Since, line.Time, line.Reason)
	case Resumed:
		if line.Failed() {
			v.find(at, MissingFile, "when weir started at %s, %s", line.Time, line.Reason)
		} else if len(line.Reason) > 0 {
			v.note(at, Torn, "at %s, weir %s", line.Time, line.Reason)
		}
	case Pruned:
		if !c.startKnown && line.through == c.FirstSeq-1 && string(line.Digest) == c.startPrev && !c.startTime.After(line.before.Time()) {
			c.pruned = &Finding{at, Expired, fmt.Sprintf("weir deleted %s under audit.keep, all from before %s", seqs(1, line.through), line.before)}
		}
	}
	// weir deletes nothing before the event is signed, and anybody can append an unsigned one.
	if c.pruned != nil && c.open == 0 {
		list(&v.Notes, &v.MoreNotes, c.pruned)
		c.startKnown, c.pruned = true, nil
	}
}

func (v *verifier) finish(c *chain) {
	c.Head = c.head.String()
	for _, span := range c.Spans {
		span.To = Text(span.last).Time()
	}
	if v.SignaturesChecked {
		v.endOfWriter(c, c.torn || !c.inFiles && !c.Spans[0].Stopped)
	}
	if v.Partial {
		if !c.startKnown {
			v.note(c.first, MissingStart, "this is an excerpt, without %s", seqs(1, c.FirstSeq-1))
		}
		return
	}
	if !c.startKnown {
		problem := MissingStart
		if c.startPrev != "" {
			problem = MissingFile
		}
		v.find(c.first, problem, "%s should come before this line, and weir did not prune them; add the earlier files, or use --partial", seqs(1, c.FirstSeq-1))
	}
	if c.inFiles && isRotated(c.last.File) {
		v.find(c.last, MissingFile, "this file was rotated, so another should follow it; add that, or use --partial")
	}
}
