package deadletter

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"weir/validate"
)

// Listing is a letter without its record's content.
type Listing struct {
	Partition int32            `json:"partition"`
	Offset    int64            `json:"offset"`
	Time      time.Time        `json:"time"`
	State     State            `json:"state"`
	Origin    Origin           `json:"origin"`
	Bytes     int              `json:"bytes"`
	Violation *validate.Report `json:"violation,omitempty"`
}

// Listing returns what `weir dlq list` shows.
func (l *Letter) Listing(state State) Listing {
	return Listing{l.Stored.Partition, l.Stored.Offset, l.Stored.Timestamp.UTC(), state, l.Origin, len(l.Stored.Value), l.Violation}
}

// String is one line, on which a client's text cannot pass for anything else.
func (l Listing) String() string {
	reason := "refused along with its batch"
	if l.Violation != nil {
		reason = strings.Trim(strconv.QuoteToGraphic(l.Violation.Reason), `"`)
	}
	from := "client " + strconv.Quote(l.Origin.ClientID)
	if l.Origin.Principal != "" {
		from = strconv.Quote(l.Origin.Principal) + ", " + from
	}
	return fmt.Sprintf("%d/%d  %s  %-8s  %s, for partition %d  %s",
		l.Partition, l.Offset, l.Time.Format(time.RFC3339), l.State, from, l.Origin.Partition, strings.ReplaceAll(reason, `\"`, `"`))
}

var whyLeftOut = map[State]string{
	Replayed:      "replayed before",
	Repeat:        "a second copy, left by a retry",
	Failed:        "the producer was told that the batch failed; see --include-failed",
	Transactional: "from a transaction, which may have aborted; see --include-transactional",
}

// Print says what a replay did, or would do.
func (o *Outcome) Print(out io.Writer, topic string, dryRun bool) error {
	verb := "sent"
	if dryRun {
		verb = "would send"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s to %s\n", verb, english.Plural(o.Sent, "record", ""), topic)
	for _, code := range slices.Sorted(maps.Keys(o.StillBad)) {
		fmt.Fprintf(&text, "still bad: %d %s\n", o.StillBad[code], code)
	}
	for _, refusal := range slices.Sorted(maps.Keys(o.TurnedAway)) {
		fmt.Fprintf(&text, "refused by the broker: %d %s\n", o.TurnedAway[refusal], refusal)
	}
	for _, state := range slices.Sorted(maps.Keys(o.LeftOut)) {
		fmt.Fprintf(&text, "left out: %d %s (%s)\n", o.LeftOut[state], state, whyLeftOut[state])
	}
	_, err := io.WriteString(out, text.String())
	return err
}
