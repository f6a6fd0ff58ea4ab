package deadletter

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"golang.org/x/sync/singleflight"

	"weir/cluster"
	"weir/config"
	"weir/policy"
)

const (
	believedFor = 30 * time.Second
	// A failure is believed too, or every bad batch would cost the controller a request.
	failureBelievedFor = 250 * time.Millisecond
	maxRemembered      = 10_000
	askTimeout         = 10 * time.Second

	// A letter has headers of weir's, and may compress worse than it did in its batch.
	sizeFactor, sizeHeadroom = 2, 1 << 20
)

// timestampLimits say how far a record's time may be from the broker's. No broker is sure to know all three.
var timestampLimits = []string{pastLimit, futureLimit, eitherLimit}

const pastLimit, futureLimit, eitherLimit = "message.timestamp.before.max.ms", "message.timestamp.after.max.ms", "message.timestamp.difference.max.ms"

// topics knows the settings of sources and of dead-letter topics, and creates those that are missing.
type topics struct {
	admin  *kadm.Client
	asking singleflight.Group

	mu    sync.Mutex
	known map[string]answer
}

type answer struct {
	settings cluster.Settings
	err      error
	until    time.Time
}

func compacted(settings cluster.Settings) bool {
	return strings.Contains(settings["cleanup.policy"], "compact")
}

const isCompacted = "it is compacted, which would lose records that share a key; set its cleanup.policy to delete"

// Objections says what makes an existing dead-letter topic, or a ledger, unfit.
func Objections(topic string, settings cluster.Settings) (objections []string) {
	if compacted(settings) {
		objections = append(objections, isCompacted)
	}
	for _, limit := range []string{"retention.ms", "retention.bytes"} {
		if value, given := settings[limit]; given && value != "-1" && strings.HasSuffix(topic, policy.LedgerSuffix) {
			objections = append(objections, "its entries expire, so a replay could send letters twice; set its "+limit+" to -1")
		}
	}
	return objections
}

func (t *topics) remembered(ctx context.Context, key string, ask func(context.Context) (cluster.Settings, error)) (cluster.Settings, error) {
	t.mu.Lock()
	known := t.known[key]
	t.mu.Unlock()
	if time.Now().Before(known.until) {
		return known.settings, known.err
	}
	asked := t.asking.DoChan(key, func() (any, error) {
		// Others wait for this answer, whatever becomes of the one who asked first.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
		defer cancel()
		settings, err := ask(ctx)
		t.remember(key, settings, err)
		return settings, err
	})
	select {
	case result := <-asked:
		return result.Val.(cluster.Settings), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (t *topics) remember(key string, settings cluster.Settings, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.known == nil || len(t.known) == maxRemembered {
		t.known = map[string]answer{}
	}
	lasts := believedFor
	if err != nil {
		lasts = failureBelievedFor
	}
	t.known[key] = answer{settings, err, time.Now().Add(lasts)}
}

func (t *topics) forget(topic string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.known, topic)
}

func (t *topics) describe(ctx context.Context, topic string) (cluster.Settings, error) {
	return t.remembered(ctx, "source "+topic, func(ctx context.Context) (cluster.Settings, error) {
		return cluster.DescribeTopic(ctx, t.admin, topic)
	})
}

// ensure returns nil once the topic is there, and fit to keep records.
func (t *topics) ensure(ctx context.Context, topic, source string) error {
	_, err := t.remembered(ctx, topic, func(ctx context.Context) (cluster.Settings, error) {
		settings, err := cluster.DescribeTopic(ctx, t.admin, topic)
		switch {
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			return nil, t.create(ctx, topic, source)
		case err == nil && compacted(settings):
			return nil, fmt.Errorf("%s: %s", topic, isCompacted)
		}
		return nil, err
	})
	return err
}

func (t *topics) create(ctx context.Context, topic, source string) error {
	like, err := cluster.DescribeTopic(ctx, t.admin, source)
	if err != nil {
		return err
	}
	configs := map[string]*string{
		"cleanup.policy": new("delete"), "retention.ms": new("-1"), "retention.bytes": new("-1"),
		"message.timestamp.type": new("CreateTime"),
	}
	if largest, err := strconv.Atoi(like["max.message.bytes"]); err == nil {
		configs["max.message.bytes"] = new(strconv.Itoa(min(sizeFactor*largest+sizeHeadroom, math.MaxInt32)))
	}
	if inSync, set := like["min.insync.replicas"]; set {
		configs["min.insync.replicas"] = &inSync
	}
	// The source may take any timestamp, and Kafka 4 refuses one from the future by default.
	for _, limit := range timestampLimits {
		if _, known := like[limit]; known {
			configs[limit] = new(strconv.FormatInt(math.MaxInt64, 10))
		}
	}
	replicas, _ := strconv.Atoi(like[config.ReplicationFactor]) // DescribeTopic has counted them
	if _, err = t.admin.CreateTopic(ctx, 1, int16(replicas), configs, topic); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("cannot create %s: %w; create it, or let upstream.own_account do so", topic, err)
	}
	return nil
}
