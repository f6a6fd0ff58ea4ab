//go:build interop

package kafkabed

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Listener is one of the ways into a broker.
type Listener string

// The listeners.
const (
	// Plain and SASL are for weir. What they advertise is a tap.
	Plain Listener = "PLAIN"
	SASL  Listener = "SASL"
	// SASLSSL, and Mutual which demands a client certificate, have taps too. Only a Secure cluster has them.
	SASLSSL Listener = "SASLSSL"
	Mutual  Listener = "MUTUAL"
	// Direct has no tap. It is for the brokers themselves, and for a test's own look at the log.
	Direct Listener = "DIRECT"
)

// The account that the SASL listener knows, by PLAIN and by both kinds of SCRAM.
const (
	User     = "orders"
	Password = "orders-secret"
)

// Broker is one Kafka process.
type Broker struct {
	ID         int32
	cluster    *Cluster
	advertised map[Listener]string
	taps       []io.Closer
	process    *Process
}

// Address is what the broker advertises for a listener.
func (b *Broker) Address(listener Listener) string { return b.advertised[listener] }

// launch starts the broker on new ports, with the data that it had.
func (b *Broker) launch() error {
	port, err := Ports(1 + 2*len(b.cluster.tapped()))
	if err != nil {
		return err
	}
	b.advertised = map[Listener]string{Direct: Address(BrokerHost, port)}
	bound := map[Listener]string{Direct: b.advertised[Direct]}
	for i, listener := range b.cluster.tapped() {
		b.advertised[listener], bound[listener] = Address(BrokerHost, port+1+2*i), Address(BrokerHost, port+2+2*i)
		tap, err := b.cluster.Traffic.Tap(b.advertised[listener], bound[listener])
		if err != nil {
			return err
		}
		b.taps = append(b.taps, tap)
	}

	if err := os.WriteFile(b.base()+".properties", []byte(b.properties(b.base(), bound)), 0o600); err != nil {
		return err
	}
	return b.run()
}

// base is the broker's data folder, and the stem of its other files' names.
func (b *Broker) base() string {
	return filepath.Join(b.cluster.options.Dir, fmt.Sprint("broker-", b.ID))
}

func (b *Broker) run() error {
	base := b.base()
	log, err := os.OpenFile(base+".log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := Java(context.Background(), b.cluster.options.ClassPathVariable, "Broker", base+".properties", b.cluster.id)
	cmd.Stdout, cmd.Stderr = log, log
	process, err := Start(cmd)
	if err == nil {
		b.process = process
	}
	return err
}

func (b *Broker) properties(dataDir string, bound map[Listener]string) string {
	roles, listeners := "broker", listenerList(bound)
	if b.ID == 0 {
		roles, listeners = "broker,controller", listeners+",CONTROLLER://"+b.cluster.controller
	}
	return strings.Join(slices.Concat([]string{
		fmt.Sprint("node.id=", b.ID),
		"process.roles=" + roles,
		"listeners=" + listeners,
		"advertised.listeners=" + listenerList(b.advertised),
		"controller.quorum.voters=0@" + b.cluster.controller,
		"log.dirs=" + dataDir,
		plainUsers(SASL),
		commonProperties,
	}, b.cluster.secureProperties(), b.cluster.options.Properties), "\n")
}

func listenerList(addresses map[Listener]string) string {
	var list []string
	for listener, address := range addresses {
		list = append(list, string(listener)+"://"+address)
	}
	return strings.Join(list, ",")
}

// awaitListed waits until the broker serves, and the whole cluster names it.
func (b *Broker) awaitListed(ctx context.Context) error {
	err := b.process.Await(ctx, func(ctx context.Context) error {
		return b.cluster.everyBrokerSees(ctx, nil, func(metadata view) error {
			if metadata.address(b.ID) != b.Address(Direct) {
				return fmt.Errorf("broker %d is not listed", b.ID)
			}
			return nil
		})
	})
	if err != nil {
		return fmt.Errorf("broker %d, whose log is in %s: %w", b.ID, b.cluster.options.Dir, err)
	}
	return nil
}

// Restart brings a stopped broker back, on another address.
func (b *Broker) Restart(ctx context.Context) error {
	if err := b.launch(); err != nil {
		return err
	}
	return b.awaitListed(ctx)
}

// Leave shuts the broker down in good order, and waits until no other names it.
func (b *Broker) Leave(ctx context.Context) error {
	b.stop(syscall.SIGTERM)
	return Await(ctx, func(ctx context.Context) error {
		return b.cluster.everyBrokerSees(ctx, nil, func(metadata view) error {
			if metadata.address(b.ID) != "" {
				return fmt.Errorf("broker %d is still listed", b.ID)
			}
			return nil
		})
	})
}

func (b *Broker) stop(signal syscall.Signal) {
	if b.process != nil {
		_ = b.process.Stop(signal) // a JVM that is signalled always reports failure
	}
	for _, tap := range b.taps {
		tap.Close()
	}
	b.process, b.taps = nil, nil
}
