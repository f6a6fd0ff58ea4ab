//go:build interop

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/e2e/drivers"
)

func TestEveryClientWorksWithKafka3(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		tr := newTrial(t, oldGateway(t), "reject", spread(1))
		settings := tr.settings()
		settings.Idempotent = c.has(idempotence)
		p := tr.open(c, settings)
		p.deliver(tr.orders(1, "...."), drivers.NoTransaction)
		if told := p.send(tr.orders(1, "x"), drivers.NoTransaction).Results[0].Error; !c.isRefusal(told) {
			t.Errorf("got %q, want %q", told, c.refusal)
		}
		tr.reconcile(exactly)
		tr.consume(c, settings)
	})
}

func TestPromise1NothingUncheckedGetsThrough_InOldMessageFormats(t *testing.T) {
	t.Parallel()
	for magic, format := range []struct {
		release string
		writers feature
	}{{"0.9.0", magic0}, {"0.10.0", magic1}} {
		t.Run(fmt.Sprint("magic", magic), func(t *testing.T) {
			forClients(t, format.writers, func(t *testing.T, c client) {
				codecs := []string{"", "gzip", "snappy", "lz4"}
				if magic == 0 && c.name == sarama.name {
					codecs = codecs[:3] // it allows no LZ4 there
				}
				// These formats have no room for a header, so tag rejects too.
				for _, action := range []string{"reject", "tag"} {
					tr := newTrial(t, oldGateway(t), action, spread(1))
					for _, codec := range codecs {
						tr.sendOldFormat(c, format.release, byte(magic), codec)
					}
					tr.reconcile(exactly)
				}
			})
		})
	}
}

func (tr *trial) sendOldFormat(c client, release string, magic byte, codec string) {
	settings := tr.settings()
	settings.Release, settings.Codec = release, codec
	watch := tr.gateway.cluster.Traffic.Watch(settings.ClientID)
	p := tr.open(c, settings)
	defer p.close()
	if told := p.send(tr.orders(1, "...x...."), drivers.NoTransaction).Results[3]; told.Error == "" {
		tr.Errorf("codec %q: the bad record was acknowledged", codec)
	}
	p.deliver(tr.orders(1, "........"), drivers.NoTransaction)

	// The broker stores magic 2 whatever it gets, so look at what it got.
	var seen []string
	for _, request := range watch.Exchanges(kmsg.Produce) {
		const magicAt, attributesAt = 16, 17
		set := request.Produce.Topics[0].Partitions[0].Records
		seen = append(seen, fmt.Sprint(set[magicAt], " ", set[attributesAt]&7))
	}
	if want := fmt.Sprint(magic, " ", slices.Index(allCodecs, codec)); !slices.Contains(seen, want) {
		tr.Errorf("the broker got the magics and codecs %q, want %q", seen, want)
	}
}
