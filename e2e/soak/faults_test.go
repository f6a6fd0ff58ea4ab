//go:build interop

package soak

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// fault breaks something, and returns once it has mended it.
type fault struct {
	name   string
	inject func(*lane, context.Context) error
}

// The faults of one deck come in turn, and those of different decks overlap.
var decks = []struct {
	beatsBetween float64
	faults       []fault
}{
	{5, []fault{
		{"kill weir", (*lane).killWeir},
		{"reset client connections", func(l *lane, ctx context.Context) error { return l.reset(ctx, &l.front) }},
		{"reset broker connections", func(l *lane, ctx context.Context) error { return l.reset(ctx, pick(l, l.upstream)) }},
		{"stall client connections", func(l *lane, ctx context.Context) error { return l.stall(ctx, &l.front) }},
		{"stall broker connections", func(l *lane, ctx context.Context) error { return l.stall(ctx, pick(l, l.upstream)) }},
	}},
	{10, []fault{
		{"take the registry away", (*lane).takeRegistryAway},
		{"reload the policy", (*lane).reload},
		{"reload a broken policy", (*lane).reloadBroken},
		{"fill the audit disk", (*lane).fillAuditDisk},
	}},
	{16, []fault{
		{"kill a broker", (*lane).killBroker},
		{"move leaders", (*lane).moveLeaders}, {"move leaders", (*lane).moveLeaders},
	}},
}

// faults plays the decks against a gateway, and keeps count.
type faults struct {
	*gateway
	mutex  sync.Mutex
	counts map[string]int
	diary  strings.Builder
}

// lane plays one deck.
type lane struct {
	*gateway
	random *rand.Rand
}

func newFaults(g *gateway) *faults { return &faults{gateway: g, counts: map[string]int{}} }

func (f *faults) run(ctx context.Context, length time.Duration) error {
	end := time.Now().Add(length)
	lanes, ctx := errgroup.WithContext(ctx)
	for i, deck := range decks {
		l := &lane{f.gateway, rand.New(rand.NewPCG(*seed, uint64(i)))}
		lanes.Go(func() error {
			for round := 0; ; round++ {
				for _, card := range l.random.Perm(len(deck.faults)) {
					if round > 0 && time.Now().After(end) || !pause(ctx, beat(deck.beatsBetween*(0.5+l.random.Float64()))) {
						return ctx.Err()
					}
					if err := f.play(ctx, l, deck.faults[card]); err != nil {
						return err
					}
				}
			}
		})
	}
	return errors.Join(lanes.Wait(), os.WriteFile(f.dir+"/faults.log", []byte(f.diary.String()), 0o600))
}

func (f *faults) play(ctx context.Context, l *lane, played fault) error {
	started := time.Now()
	if err := played.inject(l, ctx); err != nil {
		return fmt.Errorf("%s: %w", played.name, err)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.counts[played.name]++
	fmt.Fprintln(&f.diary, started.Format(time.StampMilli), "for", time.Since(started).Round(time.Millisecond), played.name)
	return nil
}

func (f *faults) total() (sum int) {
	for _, count := range f.counts {
		sum += count
	}
	return sum
}

func (f *faults) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(f.counts)) {
		fmt.Fprintf(&text, "%5d %s\n", f.counts[name], name)
	}
	return text.String() + fmt.Sprintf("%5d in all", f.total())
}

func pick[T any](l *lane, among []T) T { return among[l.random.IntN(len(among))] }

// linger is mostly brief, and now and then outlasts the ten seconds for which weir waits.
func (l *lane) linger(ctx context.Context) { pause(ctx, beat(pick(l, []float64{1, 2, 2, 3, 5, 12}))) }

func (l *lane) anyWay() direction { return pick(l, []direction{requests, answers}) }

func (l *lane) stall(ctx context.Context, w *wires) error {
	w.stall(l.anyWay(), func() { l.linger(ctx) })
	return nil
}

// reset stalls first, so that requests or their answers are on the wire when it is cut.
func (l *lane) reset(ctx context.Context, w *wires) error {
	w.stall(l.anyWay(), func() {
		pause(ctx, beat(1.5))
		w.reset()
	})
	return nil
}

func (l *lane) killWeir(ctx context.Context) error {
	l.victim.life.Lock()
	defer l.victim.life.Unlock()
	pick(l, l.upstream).stall(l.anyWay(), func() {
		pause(ctx, beat(1.5))
		l.victim.kill()
	})
	return l.victim.start(ctx)
}

func (l *lane) killBroker(ctx context.Context) error {
	broker := pick(l, l.cluster.Brokers)
	broker.Crash()
	return errors.Join(broker.Recover(ctx), l.wire(broker))
}

func (l *lane) moveLeaders(ctx context.Context) error {
	topic, shift := l.topic(pick(l, contracts)), l.random.Int32N(brokers-1)+1
	topics, err := l.cluster.Admin.ListTopics(ctx, topic)
	for _, partition := range topics[topic].Partitions {
		err = errors.Join(err, l.cluster.MoveLeader(ctx, topic, partition.Partition, replicasLedBy((partition.Leader+shift)%brokers)))
	}
	return err
}

// takeRegistryAway moves the producers to a new schema meanwhile, or weir's cache would hide the outage.
func (l *lane) takeRegistryAway(ctx context.Context) error {
	l.registry.Down()
	defer l.registry.Up()
	l.evolveSchema()
	l.linger(ctx)
	return nil
}

func (l *lane) reload(ctx context.Context) error {
	var err error
	for _, r := range l.replicas() {
		r.life.Lock()
		err = errors.Join(err, r.reload(ctx, fmt.Sprintf("  - {match: unused-%d}\n", l.random.Int()), 0))
		r.life.Unlock()
	}
	return err
}

func (l *lane) reloadBroken(ctx context.Context) error {
	if err := l.veteran.reload(ctx, "  - {match: unused, on_violation: shrug}\n", 1); err != nil {
		return err
	}
	l.linger(ctx)
	return l.veteran.reload(ctx, "", 0)
}

func (r *replica) reload(ctx context.Context, more string, failing float64) error {
	before, err := r.metrics()
	if err := errors.Join(err, r.configure(more)); err != nil {
		return err
	}
	return errors.Join(
		r.await(ctx, "weir_reloads_total", func(now float64) bool { return now > before["weir_reloads_total"] }),
		r.await(ctx, "weir_reload_failing", func(now float64) bool { return now == failing }))
}

// fillAuditDisk leaves room for part of a line, and lasts until weir has run into the limit.
func (l *lane) fillAuditDisk(ctx context.Context) error {
	r := pick(l, l.replicas())
	r.life.Lock()
	defer r.life.Unlock()
	err := r.process.Await(ctx, func(context.Context) error {
		if sums, err := r.metrics(); err != nil || sums["weir_audit_failing"] == 1 {
			return err
		}
		// Rotation may have made room again.
		log, err := os.Stat(r.file("audit.jsonl"))
		if err != nil {
			return err
		}
		// A reload is an event, even on a replica that has no clients.
		return errors.Join(r.limitFiles(uint64(log.Size())+40), r.signal(unix.SIGHUP), errors.New("the audit log does not fail"))
	})
	l.linger(ctx)
	return errors.Join(err, r.limitFiles(unix.RLIM_INFINITY), r.await(ctx, "weir_audit_failing", func(now float64) bool { return now == 0 }))
}

func (r *replica) signal(signal unix.Signal) error { return unix.Kill(r.process.ID(), signal) }
