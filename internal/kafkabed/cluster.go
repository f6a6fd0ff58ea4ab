//go:build interop

package kafkabed

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"weir/internal/certtest"
)

// The variables that hold each Kafka release's class path.
const (
	Kafka4 = "WEIR_KAFKA4_CLASSPATH"
	Kafka3 = "WEIR_KAFKA3_CLASSPATH"
)

//go:embed broker.properties
var commonProperties string

// Options describe a cluster.
type Options struct {
	ClassPathVariable string
	Brokers           int
	Dir               string   // for data and logs
	Properties        []string // lines that override broker.properties
	Secure            bool     // adds the TLS listeners, and ACLs
}

// Cluster is a KRaft cluster whose brokers count from 0. Broker 0 is also the controller.
// Brokers may come and go only while nothing else uses the Cluster.
type Cluster struct {
	Brokers []*Broker
	Traffic Traffic      // on the Plain and SASL listeners
	Admin   *kadm.Client // on the Direct listener
	// Authority vouches for the brokers, and for the clients of the Mutual listener.
	Authority *certtest.Authority

	options    Options
	id         string
	controller string
	client     *kgo.Client
}

// StartCluster returns once every broker serves, and groups and transactions have coordinators.
func StartCluster(ctx context.Context, options Options) (*Cluster, error) {
	// 16 bytes in base64, of which the last letter holds only two bits.
	cluster := &Cluster{options: options, id: rand.Text()[:21] + "A"}
	if err := cluster.start(ctx); err != nil {
		cluster.Close()
		return nil, err
	}
	return cluster, nil
}

func (c *Cluster) start(ctx context.Context) error {
	if err := os.MkdirAll(c.options.Dir, 0o700); err != nil {
		return err
	}
	c.Authority = certtest.New(c.options.Dir)
	port, err := Ports(1)
	if err != nil {
		return err
	}
	c.controller = Address(BrokerHost, port)
	for range c.options.Brokers {
		if err := c.add().launch(); err != nil {
			return err
		}
	}
	if c.client, err = kgo.NewClient(c.directOptions()...); err != nil {
		return err
	}
	c.Admin = kadm.NewClient(c.client)
	for _, broker := range c.Brokers {
		if err := broker.awaitListed(ctx); err != nil {
			return err
		}
	}
	return Await(ctx, c.prepare)
}

func (c *Cluster) add() *Broker {
	broker := &Broker{ID: int32(len(c.Brokers)), cluster: c}
	c.Brokers = append(c.Brokers, broker)
	return broker
}

// prepare makes the SCRAM accounts, and the coordinators' topics before any broker that may leave has joined.
func (c *Cluster) prepare(ctx context.Context) error {
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		altered, err := c.Admin.AlterUserSCRAMs(ctx, nil,
			[]kadm.UpsertSCRAM{
				{User: User, Mechanism: mechanism, Iterations: 4096, Password: Password},
				{User: Guest, Mechanism: mechanism, Iterations: 4096, Password: GuestPassword},
			})
		if err != nil {
			return err
		}
		if err := altered.Error(); err != nil {
			return err
		}
	}
	if err := c.Admin.FindGroupCoordinators(ctx, "any").Error(); err != nil {
		return err
	}
	return c.Admin.FindTxnCoordinators(ctx, "any").Error()
}

// Join adds a broker to the running cluster.
func (c *Cluster) Join(ctx context.Context) (*Broker, error) {
	broker := c.add()
	return broker, broker.Restart(ctx)
}

// Founders are the brokers that the cluster started with.
func (c *Cluster) Founders() []*Broker { return c.Brokers[:c.options.Brokers] }

// Bootstrap is broker 0's address on a listener.
func (c *Cluster) Bootstrap(listener Listener) string { return c.Brokers[0].Address(listener) }

// Close kills the brokers.
func (c *Cluster) Close() {
	if c.client != nil {
		c.client.Close()
	}
	for _, broker := range slices.Backward(c.Brokers) {
		broker.stop(syscall.SIGKILL)
	}
}

func (c *Cluster) directOptions() []kgo.Opt {
	var seeds []string
	for _, broker := range c.Founders() {
		seeds = append(seeds, broker.Address(Direct))
	}
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Fetch.Int16(), 12) // the last that takes a topic's name
	return []kgo.Opt{
		kgo.SeedBrokers(seeds...), kgo.MaxVersions(versions),
		kgo.RequestTimeoutOverhead(Patience / 3), kgo.DisableClientMetrics(),
	}
}

// view is the cluster as one broker knows it.
type view struct{ *kmsg.MetadataResponse }

func (v view) address(id int32) string {
	for _, broker := range v.Brokers {
		if broker.NodeID == id {
			return Address(broker.Host, int(broker.Port))
		}
	}
	return ""
}

// everyBrokerSees checks each founding broker's own view, since a change reaches them one by one.
func (c *Cluster) everyBrokerSees(ctx context.Context, topics []string, check func(view) error) error {
	for id, broker := range c.client.SeedBrokers() {
		request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}
		for _, topic := range topics {
			request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
		}
		response, err := request.RequestWith(ctx, broker)
		if err == nil {
			err = check(view{response})
		}
		if err != nil {
			return fmt.Errorf("asking broker %d: %w", id, err)
		}
	}
	return nil
}
