package main

import (
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"

	"weir/internal/registrytest"
)

// bed is what stands behind weir for one kind of work.
type bed struct {
	work
	*trial
	home      string // the folder of the configuration and the files that it names
	secure    *tls.Config
	sealer    *sealer
	broker    *broker
	registry  *registrytest.Registry
	topicList []string
	schemaIDs []int
	seed      uint64 // of the last record made
}

// newBed has no broker yet.
func (t *trial) newBed(w work) (b *bed, err error) {
	b = &bed{work: w.withDefaults(), trial: t, registry: registrytest.New()}
	t.cleanup(func() error { b.registry.Close(); return nil })
	for n := range b.topics {
		b.topicList, b.schemaIDs = append(b.topicList, topicName(n)), nil
		for version := range b.schemas {
			b.schemaIDs = append(b.schemaIDs, b.registry.Register(topicName(n)+"-value", w.shape.version(version)))
		}
	}
	if b.home, err = os.MkdirTemp(t.dir, "bed-"); err != nil {
		return nil, err
	}
	if b.sealer, err = newSealer(b.home); err != nil {
		return nil, err
	}
	if err := writeKeyPair(b.home); err != nil {
		return nil, err
	}
	b.secure, err = loadTLS(b.certificates())
	return b, err
}

// discardingBed has the broker that discards.
func (t *trial) discardingBed(w work) (*bed, error) {
	b, err := t.newBed(w)
	if err != nil {
		return nil, err
	}
	if b.broker, err = startBroker(b.secure, b.partitions, b.topicList, b.action == "tag"); err != nil {
		return nil, err
	}
	t.cleanup(b.broker.close)
	return b, b.configure(b.broker.address())
}

func (b *bed) certificates() string {
	if b.tls {
		return b.home
	}
	return ""
}

func (b *bed) configFile() string { return filepath.Join(b.home, "weir.yaml") }

// configure leaves every default but the ports, the audit log's place, and the rate of look-ups,
// at which 10,000 topics would take minutes to warm up.
func (b *bed) configure(upstream string) error {
	var listenTLS, upstreamTLS string
	if b.tls {
		listenTLS = fmt.Sprintf(", tls: {cert_file: %s, key_file: %s}", certFile, keyFile)
		upstreamTLS = fmt.Sprintf(", tls: {ca_file: %s}", certFile)
	}
	return os.WriteFile(b.configFile(), fmt.Appendf(nil, `
listen: {address: "127.0.0.1:0"%s}
upstream: {bootstrap: %q%s}
admin: {address: "127.0.0.1:0"}
registry: {url: %q, max_rps: 100000}
audit: {path: audit.jsonl, key_file: %s}
keys: [{name: bench, file: %s}]
topics:
%s`, listenTLS, upstream, upstreamTLS, b.registry.URL(), keyFile, envelopeKeyFile, b.contracts()), 0o600)
}
