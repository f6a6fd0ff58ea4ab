package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// The plot's edges, in the units of the SVG's view box.
const (
	plotLeft, plotRight = 56.0, 1040.0
	plotTop, plotBottom = 12.0, 212.0
	maxTimeLabels       = 8
	minBars             = 12
)

// chart is a timeline as stacked bars.
type chart struct {
	Per           string
	Series        []string
	Bars          []bar
	Counts, Times []tick
}

type bar struct {
	X, Width float64
	Title    string
	Pieces   []piece
}

type piece struct {
	Y, Height float64
	Action    string
}

type tick struct {
	At    float64
	Label string
}

func newChart(t *Timeline) chart {
	c := chart{Per: lengthOf(t.Seconds)}
	var highest int64
	for _, bucket := range t.Buckets {
		var sum int64
		for _, count := range bucket.Counts {
			sum += max(0, count)
		}
		highest = max(highest, sum)
	}
	step := roundStep(highest)
	steps := highest/step + 1
	scale := (plotBottom - plotTop) / (float64(steps) * float64(step))
	for i := range steps + 1 {
		label := strings.ReplaceAll(humanize.SIWithDigits(float64(i*step), 1, ""), " ", "")
		c.Counts = append(c.Counts, tick{plotBottom - float64(i*step)*scale, label})
	}
	slot, every := (plotRight-plotLeft)/float64(max(len(t.Buckets), minBars)), labelEvery(len(t.Buckets))
	for i, bucket := range t.Buckets {
		x := plotLeft + float64(i)*slot
		if bucket.Start.Unix()/t.Seconds%every == 0 {
			c.Times = append(c.Times, tick{x, bucket.Start.Format(timeLabel(t.Seconds, t.Seconds*every))})
		}
		if b := newBar(bucket, scale); len(b.Pieces) > 0 {
			b.X, b.Width = x+slot*0.1, slot*0.8
			c.Bars = append(c.Bars, b)
		}
	}
	for _, action := range actions {
		if slices.ContainsFunc(t.Buckets, func(b Bucket) bool { return b.Counts[action] > 0 }) {
			c.Series = append(c.Series, action)
		}
	}
	return c
}

func newBar(bucket Bucket, scale float64) bar {
	b, y := bar{Title: "From " + clock(bucket.Start)}, plotBottom
	for _, action := range actions {
		if count := bucket.Counts[action]; count > 0 {
			height := max(1.5, float64(count)*scale) // one record beside a million still shows
			y -= height
			b.Pieces = append(b.Pieces, piece{y, height, action})
			b.Title += fmt.Sprintf("\n%s: %s", action, humanize.Comma(count))
		}
	}
	return b
}

// roundStep is the least of 1, 2, 5, 10 ... that reaches past the highest bar in five steps.
func roundStep(highest int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{power, 2 * power, 5 * power} {
			if highest/step < 5 {
				return step
			}
		}
	}
}

// labelEvery prefers numbers of buckets that end on round times.
func labelEvery(buckets int) int64 {
	for _, every := range []int64{1, 2, 4, 6, 12} {
		if int64(buckets) <= every*maxTimeLabels {
			return every
		}
	}
	return 24
}

func timeLabel(bucket, between int64) string {
	switch {
	case bucket >= day:
		return "2 Jan 2006"
	case between%day == 0:
		return "2 Jan"
	case bucket >= 15*minute:
		return "2 Jan 15:04"
	case between%minute == 0:
		return "15:04"
	}
	return "15:04:05"
}

func lengthOf(seconds int64) string {
	unit, name := int64(1), "second"
	switch {
	case seconds >= day:
		unit, name = day, "day"
	case seconds >= hour:
		unit, name = hour, "hour"
	case seconds >= minute:
		unit, name = minute, "minute"
	}
	return strings.TrimPrefix(english.Plural(int(seconds/unit), name, ""), "1 ")
}
