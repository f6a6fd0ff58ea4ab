package policy

import (
	"time"

	"weir/config"
	"weir/validate"
)

// MaxFindings is how many violations one verdict lists. Any more are only counted.
const MaxFindings = 100_000

// Direction says whether a record is on its way in, or already stored.
type Direction string

// The directions.
const (
	Produce Direction = "produce"
	Fetch   Direction = "fetch"
)

// Occasion is what the judge knows of a batch beside its bytes.
type Occasion struct {
	Direction Direction
	Arrived   time.Time

	// From is the first offset to judge, on Fetch. The rest concerns Produce.
	From int64

	// Principal is empty where weir does not know it.
	Principal string
	AllAcks   bool
	Partition int32
	// PartitionCounts are those that producers may take the topic to have. With none, keys may be anywhere.
	PartitionCounts []int32
	// A command that has no producer before it leaves out what it cannot know.
	AnyPrincipal, AnyDelivery bool
}

// Finding is a record's violation: of all that it has, one with the strongest action.
type Finding struct {
	*validate.Violation
	Action config.Action
	Index  int
	// Offset means something on Fetch only.
	Offset      int64
	TraceParent string
}

// Verdict is the judge's answer. Its slices last until the judge's next batch.
type Verdict struct {
	// Checked is false where nothing is asked of the topic.
	Checked bool
	// Records counts those gone through, of which the first Skipped lay before Occasion.From.
	Records, Skipped int
	// Violations counts the bad records, of which Findings lists the first MaxFindings.
	Violations int
	Findings   []Finding
	unlisted   map[tallyKey]int
	// Action is the strongest that any bad record calls for.
	Action config.Action
	// Exposed is true if the batch may hold plaintext that its topic forbids. No copy of it may be kept.
	Exposed bool
	// Placeholders are the indexes of those in a stored batch, which consumers are not to see.
	Placeholders []int
	// Unfinished is true where a stored batch has more to list than one verdict
	// holds. Judge the rest from the offset Next.
	Unfinished bool
	Next       int64
	// Missing is what to look up before judging again. While there is any, the rest is not final.
	Missing []Lookup
	// Unreadable says why the batch's records could not be told apart.
	Unreadable error
}

// Has reports whether a listed record has a violation of that kind.
func (v *Verdict) Has(code validate.Code) bool {
	for _, finding := range v.Findings {
		if finding.Code == code {
			return true
		}
	}
	return false
}

func (v *Verdict) note(finding Finding) {
	v.Violations++
	if finding.Action.Outranks(v.Action) {
		v.Action = finding.Action
	}
	if len(v.Findings) < MaxFindings {
		v.Findings = append(v.Findings, finding)
		return
	}
	if v.unlisted == nil {
		v.unlisted = map[tallyKey]int{}
	}
	v.unlisted[others(&finding)]++
}
