package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

const (
	relayBuffer = 256 << 10
	// With these variables, this program is the relay: to an address and, given a folder of certificates, in TLS.
	relayUpstream     = "WEIR_BENCH_RELAY_TO"
	relayCertificates = "WEIR_BENCH_RELAY_TLS"
)

func (t *trial) startRelay(upstream, certificates string) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), relayUpstream+"="+upstream, relayCertificates+"="+certificates)
	return t.start(cmd)
}

func becomeRelayIfAsked() {
	upstream := os.Getenv(relayUpstream)
	if upstream == "" {
		return
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	go func() { log.Fatal(relay(upstream, os.Getenv(relayCertificates))) }()
	<-stop
	os.Exit(0)
}

// relay is the least that a proxy which looks at bytes must do.
func relay(upstream, certificates string) error {
	secure, err := loadTLS(certificates)
	if err != nil {
		return err
	}
	socket, err := listen(secure)
	if err != nil {
		return err
	}
	fmt.Println("listening", socket.Addr())
	for {
		client, err := socket.Accept()
		if err != nil {
			return err
		}
		broker, err := dial(upstream, secure)
		if err != nil {
			return err
		}
		go copyThroughBuffer(broker, client)
		go copyThroughBuffer(client, broker)
	}
}

func copyThroughBuffer(to, from net.Conn) {
	defer to.Close()
	// The wrappers hide the methods through which io would splice. The client reports a broken connection.
	_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, relayBuffer))
}

func listen(secure *tls.Config) (net.Listener, error) {
	const anyPort = "127.0.0.1:0"
	if secure != nil {
		return tls.Listen("tcp", anyPort, secure)
	}
	return net.Listen("tcp", anyPort)
}

func dial(address string, secure *tls.Config) (net.Conn, error) {
	if secure != nil {
		return tls.Dial("tcp", address, secure)
	}
	return net.Dial("tcp", address)
}
