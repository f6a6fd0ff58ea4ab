//go:build interop

package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/internal/kafkabed"
)

// checkLive runs weir check --live on a gateway's configuration, with one text in it changed.
func (f *keyFolder) checkLive(g *gateway, before, after, want string) {
	f.Helper()
	text, err := os.ReadFile(g.file(".yaml"))
	must(f.T, err)
	// Other tests' topics have their subjects in other registries.
	text = regexp.MustCompile(`(?m)^  - \{match: "(reject|tag|audit)\.\*".*\n`).ReplaceAll(text, nil)
	f.write("weir.yaml", strings.Replace(string(text), before, after, 1))
	check := exec.CommandContext(bounded(f.T), weirBinary(f.T), "check", "--live", "--config", "weir.yaml")
	output, err := f.try(check)
	weirProcesses.Store(check.Process.Pid, nil)
	if !strings.Contains(output, want) || (err == nil) != (want == "ok") {
		f.Errorf("with %q for %q: %v: %s\nwant %s", after, before, err, output, want)
	}
}

// startVault returns the address of a Vault that speaks TLS, and the command that unseals it.
func (f *keyFolder) startVault() (address, unseal string) {
	port, err := kafkabed.Ports(2) // it takes the next one too
	must(f.T, err)
	address = kafkabed.Address(kafkabed.WeirHost, port)
	f.env = append(f.env, "VAULT_ADDR=https://"+address, "VAULT_CACERT="+f.file("vault-ca.pem"))
	f.serve(func(ctx context.Context) error {
		output, err := f.try(exec.CommandContext(ctx, "sed", "-n", "s/^Unseal Key: //p", "vault.log"))
		if unseal = "vault operator unseal " + output; output == "" {
			return fmt.Errorf("no unseal key yet: %w", err)
		}
		return nil
	}, kafkabed.Tool("WEIR_VAULT")+"/vault", "server", "-dev-tls", "-dev-tls-cert-dir", f.path, "-dev-listen-address", address)
	return "https://" + address, unseal
}

func TestPromise4DoubtIsNotAVerdict_RecordsWaitForVault(t *testing.T) {
	t.Parallel()
	f := newKeyFolder(t)
	address, unseal := f.startVault()
	f.shell(envelopeExample(t, "sh", "vault"))
	keyText := f.shell("vault write -field=plaintext transit/decrypt/docs ciphertext=@docs.wrapped")
	key, local := parseKey(t, keyText), f.newKey("local.key")
	f.shell("vault operator seal")

	// weir becomes ready, and serves the records that need no more than it has.
	trust := fmt.Sprintf("tls: {ca_file: %s}, ", f.file("vault-ca.pem"))
	token := fmt.Sprintf("${file:%s}", f.file("vault.token"))
	g := f.sealedGateway("on_violation: tag, "+sealedJSON+"[docs, local]}}", fmt.Sprintf(
		`{name: local, file: %s}, {name: docs, vault: {address: %q, %stoken: %q, transit_key: docs, wrapped: "${file:%s}"}}`,
		f.file("local.key"), address, trust, token, f.file("docs.wrapped")))
	f.checkLive(g, "", "", "key docs: HTTP 503 from Vault; check that Vault is unsealed")
	tr := newSealedTrial(t, g)
	sent := []*kgo.Record{sealedLetter(local), sealedLetter(key), sealedLetter(key)}
	must(t, tr.send(sent[0]))

	// The producer is told to try again, until the key has come.
	delivered := make(chan error, 1)
	tr.with(kgo.ProduceRequestTimeout(2*time.Second)).client.Produce(bounded(t), sent[1], func(_ *kgo.Record, err error) { delivered <- err })
	g.awaitText(t, ".events", "HTTP 503 from Vault")
	if len(delivered) > 0 || len(tr.stored()) != 1 {
		t.Fatal("a record was passed or condemned without its key")
	}
	f.shell(unseal)
	must(t, <-delivered)

	f.checkLive(g, "", "", "ok")
	f.checkLive(g, token, "expired", "check that vault.token has not expired")
	f.checkLive(g, trust, "", "unknown authority")
	f.checkLive(g, "${file:"+f.file("docs.wrapped")+"}", "vault:v1:"+strings.Repeat("A", 80), "is the key that made vault.wrapped")
	if got := f.shell("weir envelope fingerprint --config " + g.file(".yaml") + " --key docs"); got != key.Fingerprint().String()+"\n" {
		t.Errorf("the key's fingerprint is given as %q", got)
	}

	// The key outlasts Vault, and a reload.
	f.shell("vault operator seal")
	g.reloadWith(t, "on_violation: tag, "+sealedJSON, "on_violation: reject, "+sealedJSON)
	must(t, tr.send(sent[2]))
	if !sameValues(tr.stored(), sent) {
		t.Error("the topic does not hold just the envelopes sent")
	}
	g.keepsQuietOf(t, keyText, f.shell("cat vault.token"), "Dear customer")
}

func TestAKeyComesFromAnEmulatorOfKMS(t *testing.T) {
	t.Parallel()
	f := newKeyFolder(t)
	f.env = append(f.env, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true")
	port, err := kafkabed.Ports(1)
	must(t, err)
	endpoint := "http://" + kafkabed.Address(kafkabed.WeirHost, port)
	service := kms.New(kms.Options{
		Region: "eu-west-1", BaseEndpoint: &endpoint, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	})
	var master *kms.CreateKeyOutput
	f.serve(func(ctx context.Context) (err error) {
		master, err = service.CreateKey(ctx, new(kms.CreateKeyInput))
		return err
	}, kafkabed.Tool("WEIR_MOTO"), "--host", kafkabed.WeirHost, "--port", strconv.Itoa(port))
	made, err := service.GenerateDataKey(bounded(t), &kms.GenerateDataKeyInput{
		KeyId: master.KeyMetadata.KeyId, KeySpec: types.DataKeySpecAes256, EncryptionContext: map[string]string{"Team": "documents"},
	})
	must(t, err)
	keyText := base64.StdEncoding.EncodeToString(made.Plaintext)
	key := parseKey(t, keyText)

	g := f.sealedGateway(sealedJSON+"docs}}", fmt.Sprintf(
		"{name: docs, aws_kms: {region: eu-west-1, endpoint: %q, key_id: %q, context: {Team: documents}, wrapped: %q}}",
		endpoint, *master.KeyMetadata.Arn, base64.StdEncoding.EncodeToString(made.CiphertextBlob)))
	f.checkLive(g, "", "", "ok")
	f.checkLive(g, "Team: documents", "Team: others", "key docs: InvalidCiphertextException from AWS KMS")
	f.checkLive(g, "region: eu-west-1, ", "", "no AWS region is set")

	tr := newSealedTrial(t, g)
	must(t, tr.send(sealedLetter(key)))
	if tr.send(labelled(key, f.newKey("other.key").Seal([]byte(letter)))) == nil {
		t.Error("an envelope under another key passed")
	}
	g.awaitRejection(t, tr.topic, "bad_envelope", "")
	g.keepsQuietOf(t, keyText)
}
