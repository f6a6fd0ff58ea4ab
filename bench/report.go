package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"
)

// figure is one line of the table. It has a value for each round.
type figure struct {
	detail string // added to the row's title
	unit   string
	weir   []float64
	// beside names what weir is compared with, and other holds its values.
	beside string
	other  []float64
	target target
}

// target bounds the ratio or, where weir is compared with nothing, its own value. 0 is no bound.
type target struct{ least, most float64 }

func atLeast(bound float64) target { return target{least: bound} }
func atMost(bound float64) target  { return target{most: bound} }

func (t target) judge(value float64) string {
	sign, bound, met := "≥", t.least, value >= t.least
	if t.most > 0 {
		sign, bound, met = "≤", t.most, value <= t.most
	}
	switch {
	case bound == 0:
		return ""
	case met:
		return fmt.Sprintf("%s %g, met", sign, bound)
	}
	return fmt.Sprintf("%s %g, **missed**", sign, bound)
}

func printHead(out io.Writer, o options) {
	fmt.Fprintf(out, "%s, %d cores, %s. Medians of %d rounds of %s, with the lowest and highest in brackets.\n\n",
		processorName(), runtime.NumCPU(), runtime.Version(), o.rounds, o.slice)
	fmt.Fprintln(out, "| Row | Work | Unit | weir | Beside | Ratio | Target |\n|---|---|---|--:|--:|--:|---|")
}

func (f figure) print(out io.Writer, r row) {
	judged, beside, ratio := f.weir, "", ""
	if f.other != nil {
		// Each ratio is of two values from one round, which saw the same machine.
		judged = make([]float64, len(f.weir))
		for i := range judged {
			judged[i] = f.weir[i] / f.other[i]
		}
		beside, ratio = f.beside+" "+number(quantile(f.other, 0.5)), spread(judged)
	}
	fmt.Fprintf(out, "| `%s` | %s%s | %s | %s | %s | %s | %s |\n",
		r.name, r.title, f.detail, f.unit, spread(f.weir), beside, ratio, f.target.judge(quantile(judged, 0.5)))
}

func spread(values []float64) string {
	if len(values) == 1 {
		return number(values[0])
	}
	return fmt.Sprintf("%s (%s–%s)", number(quantile(values, 0.5)), number(slices.Min(values)), number(slices.Max(values)))
}

// number keeps three digits of a value that is under 100.
func number(value float64) string {
	decimals := 2 - math.Floor(math.Log10(value))
	return strconv.FormatFloat(value, 'f', int(max(0, min(decimals, 3))), 64)
}

func quantile(values []float64, share float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	place := share * float64(len(sorted)-1)
	below, above := sorted[int(place)], sorted[int(math.Ceil(place))]
	return below + (above-below)*(place-math.Floor(place))
}
