package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"weir/audit"
	"weir/internal/registrytest"
)

func init() {
	scriptCommands["plant"] = scriptPlant
	scriptCommands["offend"] = scriptOffend
	scriptCommands["codes"] = scriptCodes
}

// offendedActions are by name. Each has a user of that name, so that the audit log folds no reason away.
var offendedActions = map[string]string{
	"reject": "on_violation: reject", "tag": "on_violation: tag", "quarantine": "on_violation: quarantine", "audit": "on_violation: audit",
	"fetch-audit": "on_fetch: audit", "fetch-tag": "on_fetch: tag", "fetch-drop": "on_fetch: drop",
}

const plantedPassword = secret + "-password"

func appendTo(ts *testscript.TestScript, name string) *os.File {
	file, err := os.OpenFile(ts.MkAbs(name), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	ts.Check(err)
	ts.Defer(func() { file.Close() })
	return file
}

// scriptPlant starts a cluster and a registry that demand $PASSWORD, and a $COLLECTOR that
// keeps what it gets in otlp.metrics, otlp.traces and otlp.logs. It writes topics.yaml and docs.key.
func scriptPlant(ts *testscript.TestScript, _ bool, _ []string) {
	var topics []string
	contracts := appendTo(ts, "topics.yaml")
	fmt.Fprintln(contracts, "topics:")
	for contract, terms := range offendedContracts {
		for action, setting := range offendedActions {
			topics = append(topics, contract+"."+action)
			fmt.Fprintf(contracts, "  - {match: %s.%s, %s, %s}\n", contract, action, setting, terms)
		}
	}
	fmt.Fprintln(appendTo(ts, "docs.key"), plantedKey)
	ts.Setenv("PASSWORD", plantedPassword)

	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, topics...), kfake.EnableSASL(), kfake.Superuser("PLAIN", "weir", plantedPassword))
	ts.Check(err)
	ts.Defer(cluster.Close)
	ts.Setenv("BROKER", cluster.ListenAddrs()[0])

	registry := registrytest.New(registrytest.WithAuthorization("Basic " + base64.StdEncoding.EncodeToString([]byte("weir:"+plantedPassword))))
	ts.Defer(registry.Close)
	ts.Setenv("REGISTRY", registry.URL())
	for subject, schema := range offendedSchemas {
		ts.Setenv("ID_"+subject, strconv.Itoa(registry.Register(subject, schema)))
	}

	signals := map[string]*os.File{}
	for _, signal := range []string{"metrics", "traces", "logs"} {
		signals[signal] = appendTo(ts, "otlp."+signal)
	}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)                     // the script misses what is lost
		_, _ = signals[path.Base(r.URL.Path)].Write(body) // likewise
	}))
	ts.Defer(collector.Close)
	ts.Setenv("COLLECTOR", collector.URL)
}

// overheard copies all that a client reads.
type overheard struct {
	net.Conn
	copy io.Writer
}

func (o overheard) Read(into []byte) (int, error) { return io.TeeReader(o.Conn, o.copy).Read(into) }

// offending is the clients of one script.
type offending struct {
	*testscript.TestScript
	ctx      context.Context
	offences []offence
	// answers takes every byte that weir sends, but for records; and headers takes those of weir's on them.
	answers, headers io.Writer
}

// scriptOffend commits every offence under every action, fails some logins, and sets a broker's password.
func scriptOffend(ts *testscript.TestScript, _ bool, _ []string) {
	ids := map[string]int{}
	for subject := range offendedSchemas {
		ids[subject], _ = strconv.Atoi(ts.Getenv("ID_" + subject)) // plant wrote it
	}
	ctx, cancel := context.WithTimeout(context.Background(), scriptPatience)
	defer cancel()
	o := offending{ts, ctx, offences(ids), appendTo(ts, "answers"), appendTo(ts, "headers")}
	unlogged := map[[2]string]bool{}
	for _, action := range slices.Sorted(maps.Keys(offendedActions)) {
		fetch := strings.HasPrefix(action, "fetch")
		o.produce(action, fetch)
		if fetch {
			o.consume(o.client("PROXY", asUser(action), io.Discard, kgo.ConsumeRegex(), kgo.ConsumeTopics(`\.`+action+`$`)), `.`+action)
		}
		for _, one := range o.offences {
			if !fetch || !one.ofProducer() {
				unlogged[[2]string{one.contract + "." + action, string(one.code)}] = true
			}
		}
	}
	o.readStoredHeaders()
	o.showPasswords()
	o.awaitEvents(unlogged)
}

func asUser(name string) sasl.Mechanism {
	return plain.Auth{User: name, Pass: plantedPassword}.AsMechanism()
}

// client lasts as long as the offences, so that it does not hold up weir's drain.
func (o offending) client(address string, login sasl.Mechanism, answers io.Writer, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(o.Getenv(address)), kgo.ClientID(shown), kgo.SASL(login),
		kgo.DisableIdempotentWrite(), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.FetchMaxWait(50 * time.Millisecond),
		kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			return overheard{conn, answers}, err
		}),
	}, options...)...)
	o.Check(err)
	context.AfterFunc(o.ctx, client.Close)
	return client
}

// produce goes around weir for the actions on Fetch, and ends each such topic with a valid record, which no action hides.
func (o offending) produce(action string, direct bool) {
	client := o.client("PROXY", asUser(action), o.answers)
	if direct {
		client = o.client("BROKER", asUser("weir"), io.Discard)
	}
	for _, one := range o.offences {
		one.record.Topic = one.contract + "." + action
		err := client.ProduceSync(o.ctx, &one.record).FirstErr()
		// What may be plaintext is rejected under tag and quarantine too.
		if (err != nil) != (action == "reject") && (one.contract != "sealed" || direct) {
			o.Fatalf("%s on %s: %v", one.code, one.record.Topic, err)
		}
	}
	if !direct {
		return
	}
	for contract := range offendedContracts {
		last := kgo.Record{Topic: contract + "." + action, Headers: []kgo.RecordHeader{{Key: "trace-id", Value: []byte("last")}}}
		if contract == "shaped" {
			last.Key, last.Value = []byte("k"), []byte("v")
		}
		o.Check(client.ProduceSync(o.ctx, &last).FirstErr())
	}
}

func (o offending) readStoredHeaders() {
	o.consume(o.client("BROKER", asUser("weir"), io.Discard, kgo.ConsumeRegex(), kgo.ConsumeTopics(".*")), "")
}

// consume reads the topics whose names end so, and keeps the headers that weir wrote.
func (o offending) consume(client *kgo.Client, suffix string) {
	ends, err := kadm.NewClient(client).ListEndOffsets(o.ctx)
	o.Check(errors.Join(err, ends.Error()))
	unread := map[string]bool{}
	ends.Each(func(end kadm.ListedOffset) {
		if end.Offset > 0 && strings.HasSuffix(end.Topic, suffix) {
			unread[fmt.Sprint(end.Topic, "/", end.Partition, end.Offset-1)] = true
		}
	})
	for len(unread) > 0 {
		fetches := client.PollFetches(o.ctx)
		o.Check(fetches.Err())
		for record := range fetches.RecordsAll() {
			delete(unread, fmt.Sprint(record.Topic, "/", record.Partition, record.Offset))
			for _, header := range record.Headers {
				if strings.HasPrefix(header.Key, "weir-") {
					fmt.Fprintf(o.headers, "%s %s=%s\n", record.Topic, header.Key, header.Value)
				}
			}
		}
	}
}

func (o offending) showPasswords() {
	for _, login := range []sasl.Mechanism{
		plain.Auth{User: "tag", Pass: secret}.AsMechanism(),
		scram.Auth{User: "audit", Pass: secret}.AsSha512Mechanism(),
		oauth.Auth{Token: secret}.AsMechanism(),
		asUser(secret), // a password, typed into the wrong field
		asUser("locked-out"),
	} {
		if o.client("PROXY", login, o.answers, kgo.RequestRetries(0)).Ping(o.ctx) == nil {
			o.Fatalf("a wrong %s login works", login.Name())
		}
	}
	admin := kadm.NewClient(o.client("PROXY", asUser("reject"), o.answers))
	_, err := admin.AlterBrokerConfigs(o.ctx, []kadm.AlterConfig{{Name: "ssl.key.password", Value: new(secret)}}, 0)
	o.Check(err)
	_, err = admin.AlterUserSCRAMs(o.ctx, nil, []kadm.UpsertSCRAM{
		{User: "new", Mechanism: kadm.ScramSha256, Iterations: 4096, Salt: []byte(secret), SaltedPassword: []byte(strings.Repeat(secret, 4))},
	})
	o.Check(err)
}

// awaitEvents waits until each topic and code has a line with its reason, since audit may judge late.
func (o offending) awaitEvents(unlogged map[[2]string]bool) {
	for ; len(unlogged) > 0; time.Sleep(20 * time.Millisecond) {
		if o.ctx.Err() != nil {
			o.Fatalf("no violation is logged for %v", slices.Collect(maps.Keys(unlogged)))
		}
		for line := range strings.Lines(o.ReadFile("audit.jsonl")) {
			var event audit.Event
			if json.Unmarshal([]byte(line), &event) == nil && event.Reason != "" {
				delete(unlogged, [2]string{event.Topic, string(event.Code)})
			}
		}
	}
}

// scriptCodes is "codes all|stored FILE...": each file must name every code, or those that a stored record can have.
func scriptCodes(ts *testscript.TestScript, _ bool, args []string) {
	for _, file := range args[1:] {
		for _, one := range offences(nil) {
			if (args[0] == "all" || !one.ofProducer()) && !strings.Contains(ts.ReadFile(file), string(one.code)) {
				ts.Fatalf("%s does not name %s", file, one.code)
			}
		}
	}
}
