package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
	"weir/tls"
)

const (
	askTimeout = 10 * time.Second
	// Weir's own questions have small answers, and the first bytes of HTTP or TLS read as far more.
	maxOwnResponse = 8 << 20
)

// Asker sends a request of weir's own, and reads the answer into response.
type Asker func(request kmsg.Request, response kmsg.Response) error

// Versions are the highest that a broker and weir both speak.
type Versions map[kmsg.Key]int16

// AskVersions asks which versions a broker speaks.
func AskVersions(ask Asker) (Versions, error) {
	response := kmsg.NewPtrApiVersionsResponse()
	if err := ask(kmsg.NewPtrApiVersionsRequest(), response); err != nil {
		return nil, err
	}
	versions := Versions{}
	for _, api := range response.ApiKeys {
		versions[kmsg.Key(api.ApiKey)] = min(api.MaxVersion, protocol.MaxVersion(kmsg.Key(api.ApiKey)))
	}
	return versions, kerr.ErrorForCode(response.ErrorCode)
}

// AskMetadata asks about the brokers and the given topics, with the rights that the asker
// has on them, and learns from the answer. It creates no topic.
func (c *Cluster) AskMetadata(ask Asker, versions Versions, topics ...kmsg.MetadataRequestTopic) (*kmsg.MetadataResponse, error) {
	request, response := kmsg.NewPtrMetadataRequest(), kmsg.NewPtrMetadataResponse()
	request.Version = versions[kmsg.Metadata]
	request.Topics = append([]kmsg.MetadataRequestTopic{}, topics...) // nil would mean all
	request.IncludeTopicAuthorizedOperations = true
	if err := ask(request, response); err != nil {
		return nil, err
	}
	c.Learn(response)
	return response, nil
}

// Discover reaches a broker, finds out whether it demands SASL, and lists the brokers if weir may ask.
func (c *Cluster) Discover(ctx context.Context) error {
	accounts := c.Accounts()
	if accounts.scout.mechanism != nil {
		return c.discoverAs(ctx, accounts.scout)
	}
	err := c.visit(ctx, accounts.scout, func(link *Link) error {
		// A broker logs each question before SASL as a failed login.
		if c.DemandsSASL() {
			return nil
		}
		_, err := c.AskMetadata(link.Ask, link.Versions)
		// What an account's certificate opens is not open to all.
		c.openToAll.Store(err == nil && accounts.scout.tls == accounts.nobody.tls)
		return notKafka(link, err)
	})
	// A broker that demands SASL hangs up on Metadata, and so does one that is going down.
	if hungUp(err) && c.visit(ctx, accounts.scout, probeSASL) == nil {
		c.demandsSASL.Store(true)
		return nil
	}
	return err
}

func (c *Cluster) discoverAs(ctx context.Context, own *Account) error {
	err := c.visit(ctx, own, func(link *Link) error {
		if err := link.LogIn(ctx, own, link.Ask); err != nil {
			return err
		}
		c.demandsSASL.Store(true)
		c.openToAll.Store(false)
		_, err := c.AskMetadata(link.Ask, link.Versions)
		return notKafka(link, err)
	})
	// One password that has lapsed must not take every replica out of service. What needs the account says so.
	if errors.Is(err, ErrLogin) && len(c.Brokers()) > 0 {
		return nil
	}
	return err
}

func hungUp(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) }

func (c *Cluster) visit(ctx context.Context, account *Account, talk func(*Link) error) error {
	link, err := c.dialAny(ctx, "", account)
	if err != nil {
		return fmt.Errorf("%w; start the cluster, or correct upstream.bootstrap (--upstream)", err)
	}
	if err = c.talkOver(ctx, link, talk); link.Versions != nil {
		return err
	}
	// One broker that takes connections and answers nothing is no outage of the cluster.
	other, failure := c.dialAny(ctx, link.Address, account)
	if failure != nil {
		return err
	}
	return c.talkOver(ctx, other, talk)
}

func (c *Cluster) talkOver(ctx context.Context, link *Link, talk func(*Link) error) error {
	defer link.Close()
	return link.while(ctx, func() (err error) {
		if link.Versions, err = AskVersions(link.Ask); err != nil {
			c.avoid(link.Address)
			return notKafka(link, err)
		}
		return talk(link)
	})
}

func notKafka(link *Link, err error) error {
	switch _, secure := link.Conn.(*tls.Conn); {
	case err == nil:
		return nil
	case secure:
		return fmt.Errorf("%s does not answer after the TLS handshake (%w); give weir a client certificate that it trusts, or correct upstream.bootstrap", link.Address, err)
	}
	return fmt.Errorf("%s does not answer as a Kafka broker without TLS does (%w); set upstream.tls, or correct upstream.bootstrap (--upstream)", link.Address, err)
}

// probeSASL offers a mechanism that no broker has. Only a SASL listener looks at its name.
func probeSASL(link *Link) error {
	request, response := kmsg.NewPtrSASLHandshakeRequest(), kmsg.NewPtrSASLHandshakeResponse()
	request.Version, request.Mechanism = link.Versions[kmsg.SASLHandshake], "WEIR-PROBE"
	if err := link.Ask(request, response); err != nil {
		return err
	}
	if response.ErrorCode != kerr.UnsupportedSaslMechanism.Code {
		return errors.New("it takes no SASL")
	}
	return nil
}

// Ask is the Asker of a link on which nothing else is in flight.
func (l *Link) Ask(request kmsg.Request, response kmsg.Response) error {
	call, frame := protocol.NewRequest(request)
	frame, err := l.roundTrip(frame)
	if err != nil {
		return err
	}
	return call.DecodeResponse(frame, response)
}

func (l *Link) roundTrip(request []byte) ([]byte, error) {
	if err := l.SetDeadline(time.Now().Add(askTimeout)); err != nil {
		return nil, err
	}
	if _, err := l.Write(request); err != nil {
		return nil, err
	}
	frame := make([]byte, protocol.SizeLength)
	if _, err := io.ReadFull(l, frame); err != nil {
		return nil, err
	}
	size := protocol.FrameSize(frame)
	if size > maxOwnResponse {
		return nil, errors.New("the answer is in another protocol")
	}
	frame = append(frame, make([]byte, size-len(frame))...)
	if _, err := io.ReadFull(l, frame[protocol.SizeLength:]); err != nil {
		return nil, err
	}
	return frame, l.SetDeadline(time.Time{})
}
