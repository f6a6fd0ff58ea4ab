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

// Discover reaches a broker, finds out whether it demands SASL and, if it does not, lists the brokers.
func (c *Cluster) Discover(ctx context.Context) error {
	err := c.visit(ctx, func(link *Link, versions Versions) error {
		// A broker logs each question before SASL as a failed login.
		if c.DemandsSASL() {
			return nil
		}
		_, err := c.AskMetadata(link.Ask, versions)
		c.openToAll.Store(err == nil)
		return err
	})
	// A broker that demands SASL hangs up on Metadata, and so does one that is going down.
	if hungUp(err) && c.visit(ctx, probeSASL) == nil {
		c.demandsSASL.Store(true)
		return nil
	}
	return err
}

func hungUp(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) }

func (c *Cluster) visit(ctx context.Context, talk func(*Link, Versions) error) error {
	link, err := c.Dial(ctx, protocol.AnyBroker)
	if err != nil {
		return fmt.Errorf("%w; start the cluster, or correct upstream.bootstrap (--upstream)", err)
	}
	defer link.Close()
	defer context.AfterFunc(ctx, func() { link.Close() })()
	versions, err := AskVersions(link.Ask)
	if err != nil {
		c.avoid(link.Address)
	} else {
		err = talk(link, versions)
	}
	if err != nil {
		return fmt.Errorf("%s does not answer as a Kafka broker without TLS does (%w); correct upstream.bootstrap (--upstream)", link.Address, err)
	}
	return nil
}

// probeSASL offers a mechanism that no broker has. Only a SASL listener looks at its name.
func probeSASL(link *Link, versions Versions) error {
	request, response := kmsg.NewPtrSASLHandshakeRequest(), kmsg.NewPtrSASLHandshakeResponse()
	request.Version, request.Mechanism = versions[kmsg.SASLHandshake], "WEIR-PROBE"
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
	if err := l.SetDeadline(time.Now().Add(askTimeout)); err != nil {
		return err
	}
	call, frame := protocol.NewRequest(request)
	if _, err := l.Write(frame); err != nil {
		return err
	}
	frame = make([]byte, protocol.SizeLength)
	if _, err := io.ReadFull(l, frame); err != nil {
		return err
	}
	size := protocol.FrameSize(frame)
	if size > maxOwnResponse {
		return errors.New("the answer is in another protocol")
	}
	frame = append(frame, make([]byte, size-len(frame))...)
	if _, err := io.ReadFull(l, frame[protocol.SizeLength:]); err != nil {
		return err
	}
	if err := call.DecodeResponse(frame, response); err != nil {
		return err
	}
	return l.SetDeadline(time.Time{})
}
