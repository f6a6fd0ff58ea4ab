//go:build interop

package kafkabed

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Guest may do only what Allow has allowed, where the cluster is Secure. User may do anything.
const (
	Guest         = "guest"
	GuestPassword = "guest-secret"
)

// SessionLifetime is how long a login lasts on the SASLSSL listener.
const SessionLifetime = 6 * time.Second

// Encrypted is the client ID that a tap gives to a TLS connection, whose own it cannot read.
const Encrypted = "(encrypted)"

func (c *Cluster) tapped() []Listener {
	if c.options.Secure {
		return []Listener{Plain, SASL, SASLSSL, Mutual}
	}
	return []Listener{Plain, SASL}
}

func plainUsers(listener Listener) string {
	return fmt.Sprintf(`listener.name.%s.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%s="%s" user_%s="%s";`,
		strings.ToLower(string(listener)), User, Password, Guest, GuestPassword)
}

// secureProperties make OAUTHBEARER take unsigned tokens, as Kafka's own handler for tests does.
func (c *Cluster) secureProperties() []string {
	if !c.options.Secure {
		return nil
	}
	const own, modules = "listener.name.saslssl.", "org.apache.kafka.common.security."
	return []string{
		"listener.security.protocol.map=CONTROLLER:PLAINTEXT,DIRECT:PLAINTEXT,PLAIN:PLAINTEXT,SASL:SASL_PLAINTEXT,SASLSSL:SASL_SSL,MUTUAL:SSL",
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users=User:ANONYMOUS;User:" + User,
		"ssl.keystore.type=PEM",
		"ssl.keystore.location=" + c.Authority.Issue("broker", BrokerHost),
		"ssl.truststore.type=PEM",
		"ssl.truststore.location=" + c.Authority.File,
		"listener.name.mutual.ssl.client.auth=required",
		own + "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512,OAUTHBEARER",
		fmt.Sprint(own, "connections.max.reauth.ms=", SessionLifetime.Milliseconds()),
		own + "scram-sha-512.sasl.jaas.config=" + modules + "scram.ScramLoginModule required;",
		own + "oauthbearer.sasl.jaas.config=" + modules + `oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
		plainUsers(SASLSSL),
	}
}

// Allow lets a principal, spelt without User:, do the operations on a topic, and use any group and
// transactional ID. It returns once every broker knows.
func (c *Cluster) Allow(ctx context.Context, principal, topic string, operations ...kmsg.ACLOperation) error {
	request := kmsg.NewPtrCreateACLsRequest()
	allow := func(kind kmsg.ACLResourceType, name string, operation kmsg.ACLOperation) {
		request.Creations = append(request.Creations, kmsg.CreateACLsRequestCreation{
			ResourceType: kind, ResourceName: name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
			Principal: "User:" + principal, Host: "*", Operation: operation, PermissionType: kmsg.ACLPermissionTypeAllow,
		})
	}
	allow(kmsg.ACLResourceTypeGroup, "*", kmsg.ACLOperationAll)
	allow(kmsg.ACLResourceTypeTransactionalId, "*", kmsg.ACLOperationAll)
	for _, operation := range operations {
		allow(kmsg.ACLResourceTypeTopic, topic, operation)
	}
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return err
	}
	for _, result := range response.Results {
		err = errors.Join(err, kerr.ErrorForCode(result.ErrorCode))
	}
	if err != nil {
		return err
	}
	return Await(ctx, func(ctx context.Context) error {
		return c.everyBrokerHas(ctx, request.Creations[len(request.Creations)-1])
	})
}

func (c *Cluster) everyBrokerHas(ctx context.Context, acl kmsg.CreateACLsRequestCreation) error {
	for id, broker := range c.client.SeedBrokers() {
		response, err := (&kmsg.DescribeACLsRequest{
			ResourceType: acl.ResourceType, ResourceName: &acl.ResourceName, ResourcePatternType: acl.ResourcePatternType,
			Principal: &acl.Principal, Operation: acl.Operation, PermissionType: acl.PermissionType,
		}).RequestWith(ctx, broker)
		if err != nil || len(response.Resources) == 0 {
			return errors.Join(err, fmt.Errorf("broker %d lacks the ACL on %s", id, acl.ResourceName))
		}
	}
	return nil
}
