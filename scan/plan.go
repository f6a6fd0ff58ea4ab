// Package scan reads what topics already hold, and reports what the policy would refuse.
// It sends only Metadata, ListOffsets and Fetch requests.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/config"
	"weir/policy"
)

// ErrNoTopic is a name or a glob that matches nothing.
var ErrNoTopic = errors.New("no topic matches")

// Options say what to scan, and with what.
type Options struct {
	Client *kgo.Client
	Policy *policy.Policy
	Limits config.Limits
	Topics []config.Glob
	// Since and Until bound records' timestamps, unless they are zero. Until itself is left out.
	Since, Until time.Time
	// Last, unless it is 0, is how many records to take from the end of each partition.
	Last int64
	// Patience is how long each answer is waited for: a broker's, the registry's or a key service's.
	Patience time.Duration
}

// Plan is the offsets to read. They are fixed when it is made, so a scan ends however fast producers write.
type Plan struct {
	options Options
	started time.Time
	topics  []*topic
	pieces  []piece
	doubts  doubts
}

type topic struct {
	id       kadm.TopicID
	contract *policy.Contract
	report   *Topic
}

// piece is offsets of one partition, from start and before end.
type piece struct {
	topic             *topic
	partition, leader int32
	start, end        int64
}

// A partition is shared among workers only in pieces of this many offsets or more.
const smallestPiece = 100_000

// workers is more than the cores, since each also waits for its broker.
func workers() int { return min(2*runtime.GOMAXPROCS(0)+2, 32) }

// NewPlan finds the topics and their offsets.
func NewPlan(ctx context.Context, options Options) (*Plan, error) {
	p := &Plan{options: options, started: time.Now()}
	ctx, cancel := context.WithTimeout(ctx, options.Patience)
	defer cancel()
	admin := kadm.NewClient(options.Client)
	all, err := admin.ListTopicsWithInternal(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list the topics: %w; try weir check --live", err)
	}
	names, err := matching(all, options.Topics)
	if err != nil {
		return nil, err
	}
	bounds, err := listBounds(ctx, admin, names, options.Since)
	if err != nil {
		return nil, fmt.Errorf("cannot list the offsets: %w; try weir check --live", err)
	}
	for _, name := range names {
		p.addTopic(all[name], bounds)
	}
	return p, nil
}

func matching(all kadm.TopicDetails, globs []config.Glob) ([]string, error) {
	names := map[string]bool{}
	for _, glob := range globs {
		matched := false
		for name, details := range all {
			if name == string(glob) || glob.Matches(name) && !details.IsInternal {
				names[name], matched = true, true
			}
		}
		if !matched {
			return nil, fmt.Errorf("%w %q; check the name, and that upstream.own_account may describe and read the topic", ErrNoTopic, glob)
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

func (p *Plan) addTopic(details kadm.TopicDetail, bounds *bounds) {
	contract := p.options.Policy.Contract(details.Topic).AsEnforced()
	t := &topic{id: details.ID, contract: contract, report: &Topic{Topic: details.Topic, Contract: contract.Name, Action: contract.Action}}
	p.topics = append(p.topics, t)
	if details.Err != nil {
		t.report.problem(details.Err.Error())
	}
	for _, partition := range details.Partitions.Sorted() {
		start, end, hidden, err := bounds.of(details.Topic, partition.Partition)
		if err != nil {
			t.report.problem(fmt.Sprintf("partition %d was not read: %v", partition.Partition, err))
			continue
		}
		t.report.BehindOpenTransactions += hidden
		step := max(smallestPiece, (end-start)/int64(workers())+1)
		if p.options.Last > 0 {
			step = end - start
		}
		for ; start < end; start += step {
			p.pieces = append(p.pieces, piece{t, partition.Partition, partition.Leader, start, min(start+step, end)})
		}
	}
}

// Offsets is the sum of the progress that Run reports.
func (p *Plan) Offsets() (sum int64) {
	for _, piece := range p.pieces {
		sum += p.size(piece)
	}
	return sum
}

func (p *Plan) size(of piece) int64 { return min(of.end-of.start, cmp.Or(p.options.Last, of.end)) }
