//go:build interop

package deploy

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/kafkabed"
	"weir/internal/registrytest"
	"weir/internal/specimen"
)

const (
	topic    = "orders.placed"
	password = "change-me"
)

// upstream is an embedded cluster and registry, in the place of the examples' kafka.example and registry.example.
type upstream struct {
	brokers  int32
	schemaID int
	// local puts their addresses into an example.
	local *strings.Replacer
}

// startUpstream gives each broker a partition. With a certificate, both speak TLS.
func startUpstream(t *testing.T, brokers int32, secured *tls.Config, options ...kfake.Opt) upstream {
	t.Helper()
	var registryOptions []registrytest.Option
	if secured != nil {
		options, registryOptions = append(options, kfake.TLS(secured)), append(registryOptions, registrytest.WithTLS(secured))
	}
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(int(brokers)), kfake.SeedTopics(brokers, topic))...)
	must(t, err)
	t.Cleanup(cluster.Close)
	for id := range brokers {
		must(t, cluster.MoveTopicPartition(topic, id, id))
	}
	registry := registrytest.New(registryOptions...)
	t.Cleanup(registry.Close)
	broker := cluster.ListenAddrs()[0]
	return upstream{brokers, registry.Register(topic+"-value", sr.Schema{Schema: specimen.AvroSchema}), strings.NewReplacer(
		"kafka.example:9092", broker, "kafka.example:9093", broker, "kafka:9092", broker,
		"http://registry.example:8081", registry.URL(), "https://registry.example", registry.URL(), "http://registry:8081", registry.URL())}
}

// isGuardedAt shows that weir works at the address: every broker stores a good order, and none a bad one.
func (u upstream) isGuardedAt(t *testing.T, bootstrap string, options ...kgo.Opt) {
	t.Helper()
	for partition := range u.brokers {
		must(t, u.produce(t, bootstrap, partition, specimen.NewOrder(1, 1).Avro(), options))
		if err := u.produce(t, bootstrap, partition, nil, options); !errors.Is(err, kerr.InvalidRecord) {
			t.Fatalf("an empty order got %v", err)
		}
	}
}

func (u upstream) produce(t *testing.T, bootstrap string, partition int32, order []byte, options []kgo.Opt) error {
	client, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(bootstrap), kgo.RecordPartitioner(kgo.ManualPartitioner())}, options...)...)
	must(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), kafkabed.Patience)
	defer cancel()
	return client.ProduceSync(ctx, &kgo.Record{Topic: topic, Partition: partition, Value: specimen.Framed(u.schemaID, order)}).FirstErr()
}

// through is a client's DNS and load balancer: a name and those under it lead to the Service's ports, and nothing else leads anywhere.
func through(s service, name string, secured *tls.Config) kgo.Opt {
	return kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, _ := net.SplitHostPort(address) // the client has joined them
		for _, exposed := range s.Spec.Ports {
			if strconv.Itoa(exposed.Port) != port || !strings.HasSuffix("."+host, "."+name) {
				continue
			}
			conn, err := new(net.Dialer).DialContext(ctx, network, kafkabed.Address(s.Spec.ClusterIP, exposed.TargetPort))
			if err != nil || secured == nil {
				return conn, err
			}
			return tls.Client(conn, &tls.Config{RootCAs: secured.RootCAs, ServerName: host}), nil
		}
		return nil, fmt.Errorf("the Service does not expose %s", address)
	})
}

// writeCertificate writes tls.crt, which is its own authority, and tls.key.
func writeCertificate(dir string, names ...string) (certFile, keyFile string, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", "", err
	}
	template := &x509.Certificate{NotAfter: time.Now().AddDate(1, 0, 0), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = names[0]
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	certFile, keyFile = filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	return certFile, keyFile, errors.Join(certErr, keyErr,
		os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
}

// certify writes a certificate into the folder, and returns settings that both show and trust it.
func certify(t *testing.T, dir string, names ...string) *tls.Config {
	t.Helper()
	certFile, keyFile, err := writeCertificate(dir, names...)
	must(t, err)
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	must(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	return &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: roots}
}
