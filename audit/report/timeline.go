package report

import (
	"time"

	"weir/audit"
)

const (
	maxBuckets = 100
	minute     = 60
	hour       = 60 * minute
	day        = 24 * hour
)

// Each width, in seconds, divides the next, so that buckets merge exactly. Past the last they double.
var widths = []int64{5, 15, minute, 5 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 6 * hour, 12 * hour, day, 7 * day}

// actions are the timeline's series. The last takes what a later release may add.
var actions = [...]string{"reject", "quarantine", "drop", "tag", "audit", "other"}

type byAction [len(actions)]int64

// Timeline is violations over time, in buckets that widen as the log grows.
type Timeline struct {
	Seconds int64    `json:"bucket_seconds"`
	Buckets []Bucket `json:"buckets"`

	first, last int64 // Unix times
	counts      map[int64]*byAction
}

// Bucket is the violations of one stretch of time, by action.
type Bucket struct {
	Start  time.Time        `json:"start"`
	Counts map[string]int64 `json:"counts"`
}

func (t *Timeline) add(at time.Time, action audit.Text, count int64) {
	series := 0
	for series < len(actions)-1 && actions[series] != string(action) {
		series++
	}
	t.bucket(t.cover(at))[series] += count
}

func (t *Timeline) bucket(unix int64) *byAction {
	start := unix - unix%t.Seconds
	if t.counts[start] == nil {
		t.counts[start] = new(byAction)
	}
	return t.counts[start]
}

// cover widens the buckets until the time fits, and returns it as a Unix time.
func (t *Timeline) cover(at time.Time) int64 {
	unix := max(0, at.Unix())
	if t.counts == nil {
		*t = Timeline{Seconds: widths[0], first: unix, last: unix, counts: map[int64]*byAction{}}
	}
	t.first, t.last = min(t.first, unix), max(t.last, unix)
	for t.last/t.Seconds-t.first/t.Seconds >= maxBuckets {
		narrow := t.counts
		t.Seconds, t.counts = wider(t.Seconds), map[int64]*byAction{}
		for start, counts := range narrow {
			for series, count := range counts {
				t.bucket(start)[series] += count
			}
		}
	}
	return unix
}

func wider(seconds int64) int64 {
	for _, width := range widths {
		if width > seconds {
			return width
		}
	}
	return 2 * seconds
}

// finish spans the whole log, since a quiet stretch says something too.
func (t *Timeline) finish(from, to time.Time) {
	if to.IsZero() {
		t.Buckets = []Bucket{}
		return
	}
	t.cover(from)
	t.cover(to)
	for start := t.first - t.first%t.Seconds; start <= t.last; start += t.Seconds {
		bucket := Bucket{time.Unix(start, 0).UTC(), map[string]int64{}}
		for series, count := range t.bucket(start) {
			if count != 0 {
				bucket.Counts[actions[series]] = count
			}
		}
		t.Buckets = append(t.Buckets, bucket)
	}
}
