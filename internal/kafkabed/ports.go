//go:build interop

package kafkabed

import (
	"errors"
	"net"
	"strconv"
	"sync"
)

// Each party has a loopback address of its own, so a leaked address shows by its host alone.
const (
	WeirHost   = "127.0.0.1"
	FrontHost  = "127.0.0.2" // for taps between a client and weir
	BrokerHost = "127.0.0.3"
)

// Ports lie below Linux's ephemeral range, which starts at 32768.
const (
	firstPort = 24000
	lastPort  = 32000
	blockSize = 200
)

var ports struct {
	sync.Mutex
	claims    []net.Listener // holding a block's first port keeps other runs out of the block
	next, end int
}

// Ports returns the first of so many consecutive free ports, which no other run will take.
func Ports(count int) (int, error) {
	ports.Lock()
	defer ports.Unlock()
	for {
		if ports.next+count > ports.end {
			if err := claimBlock(); err != nil {
				return 0, err
			}
		}
		first := ports.next
		ports.next += count
		if free(first, count) {
			return first, nil
		}
	}
}

func claimBlock() error {
	for block := firstPort; block < lastPort; block += blockSize {
		if claim, err := net.Listen("tcp", Address(WeirHost, block)); err == nil {
			ports.claims = append(ports.claims, claim)
			ports.next, ports.end = block+1, block+blockSize
			return nil
		}
	}
	return errors.New("every block of test ports is taken")
}

func free(first, count int) bool {
	for port := first; port < first+count; port++ {
		for _, host := range []string{WeirHost, FrontHost, BrokerHost} {
			probe, err := net.Listen("tcp", Address(host, port))
			if err != nil {
				return false
			}
			probe.Close()
		}
	}
	return true
}

// Address joins a host and a port.
func Address(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }
