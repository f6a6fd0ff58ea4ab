package main

import (
	goflag "flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/registrytest"
	"weir/internal/specimen"
)

func init() {
	scriptCommands["cluster"] = scriptCluster
	scriptCommands["registry"] = scriptRegistry
	scriptCommands["register"] = scriptRegister
	scriptCommands["frame"] = scriptFrame
	scriptCommands["start"] = scriptStart
	scriptCommands["serve"] = scriptServe
	scriptCommands["hangup"] = scriptHangup
	scriptCommands["halt"] = scriptHalt
}

// scriptStage is what one script has started.
type scriptStage struct {
	cluster  *kfake.Cluster
	registry *registrytest.Registry
	weir     *exec.Cmd
	ended    chan struct{}
	regular  *kgo.Client
	crowd    []net.Conn
}

type stageKey struct{}

func stageOf(ts *testscript.TestScript) *scriptStage { return ts.Value(stageKey{}).(*scriptStage) }

// scriptCluster starts an embedded cluster at $BROKER.
func scriptCluster(ts *testscript.TestScript, _ bool, args []string) {
	flags := goflag.NewFlagSet("cluster", goflag.ContinueOnError)
	brokers, partitions := flags.Int("brokers", 1, ""), flags.Int("partitions", 1, "")
	topics := scriptArgs(ts, flags, args, 0, "cluster [-brokers N] [-partitions N] [TOPIC...]")
	cluster, err := kfake.NewCluster(kfake.NumBrokers(*brokers), kfake.SeedTopics(int32(*partitions), topics...))
	ts.Check(err)
	ts.Defer(cluster.Close)
	stageOf(ts).cluster = cluster
	ts.Setenv("BROKER", cluster.ListenAddrs()[0])
}

// scriptRegistry starts a registry at $REGISTRY, or with "down" and "up" begins and ends an outage.
func scriptRegistry(ts *testscript.TestScript, _ bool, args []string) {
	stage := stageOf(ts)
	switch strings.Join(args, " ") {
	case "":
		stage.registry = registrytest.New()
		ts.Defer(stage.registry.Close)
		ts.Setenv("REGISTRY", stage.registry.URL())
	case "down":
		stage.registry.Down()
	case "up":
		stage.registry.Up()
	default:
		ts.Fatalf("usage: registry [down|up]")
	}
}

var scriptSchemaTypes = map[string]sr.SchemaType{".avsc": sr.TypeAvro, ".proto": sr.TypeProtobuf, ".json": sr.TypeJSON}

// scriptRegister adds a version to a subject, and puts its ID in $ID.
func scriptRegister(ts *testscript.TestScript, _ bool, args []string) {
	args = scriptArgs(ts, nil, args, 2, "register SUBJECT FILE.avsc|FILE.proto|FILE.json")
	schema := sr.Schema{Schema: ts.ReadFile(args[1]), Type: scriptSchemaTypes[filepath.Ext(args[1])]}
	ts.Setenv("ID", strconv.Itoa(stageOf(ts).registry.Register(args[0], schema)))
}

// scriptFrame puts a schema ID in front of what files hold.
func scriptFrame(ts *testscript.TestScript, _ bool, args []string) {
	args = scriptArgs(ts, nil, args, 2, "frame ID FILE...")
	id, err := strconv.Atoi(args[0])
	ts.Check(err)
	for _, file := range args[1:] {
		ts.Check(os.WriteFile(ts.MkAbs(file), specimen.Framed(id, []byte(ts.ReadFile(file))), 0o600))
	}
}

// scriptStart runs weir in the background, with its output in the files weir.out and weir.err.
// NAME=VALUE before the arguments adds to its environment.
func scriptStart(ts *testscript.TestScript, _ bool, args []string) {
	env := []string{"GORACE=" + os.Getenv("GORACE"), "TMPDIR=" + ts.Getenv("TMPDIR")}
	for len(args) > 0 && strings.Contains(args[0], "=") && !strings.HasPrefix(args[0], "-") {
		env, args = append(env, args[0]), args[1:]
	}
	weir := exec.Command("weir", args...)
	stdout, err := os.Create(ts.MkAbs("weir.out"))
	ts.Check(err)
	defer stdout.Close()
	stderr, err := os.Create(ts.MkAbs("weir.err"))
	ts.Check(err)
	defer stderr.Close()
	weir.Dir, weir.Env, weir.Stdout, weir.Stderr = ts.MkAbs("."), env, stdout, stderr
	ts.Check(weir.Start())

	ended := make(chan struct{})
	go func() {
		_ = weir.Wait() // halt reads the status
		close(ended)
	}()
	ts.Defer(func() {
		_ = weir.Process.Kill() // it may have ended
		<-ended
	})
	stageOf(ts).weir, stageOf(ts).ended = weir, ended
}

// scriptServe starts weir serve on free ports, $PROXY and $ADMIN. It passes on $BROKER and
// $REGISTRY, so that a file can say ${env:BROKER}.
func scriptServe(ts *testscript.TestScript, _ bool, args []string) {
	start := []string{"WEIR_LISTEN=127.0.0.1:0", "WEIR_ADMIN=127.0.0.1:0", "BROKER=" + ts.Getenv("BROKER"), "REGISTRY=" + ts.Getenv("REGISTRY")}
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		start, args = append(start, args[0]), args[1:]
	}
	scriptStart(ts, false, append(append(start, "serve"), args...))
	const address = `\W+(?P<%s>127\.0\.0\.1:\d+)`
	if !awaitMatch(ts, fmt.Sprintf(`listening.*address`+address+`.*admin`+address+`\W`, "PROXY", "ADMIN"), "weir.err", stageOf(ts).ended) {
		ts.Fatalf("weir does not listen:\n%s", ts.ReadFile("weir.err"))
	}
}

func scriptHangup(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(stageOf(ts).weir.Process.Signal(syscall.SIGHUP))
}

// scriptHalt sends SIGTERM to the weir in the background, which must end with status 0.
func scriptHalt(ts *testscript.TestScript, _ bool, _ []string) {
	stage := stageOf(ts)
	ts.Check(stage.weir.Process.Signal(syscall.SIGTERM))
	select {
	case <-stage.ended:
	case <-time.After(scriptPatience):
		ts.Fatalf("weir does not end:\n%s", ts.ReadFile("weir.err"))
	}
	if !stage.weir.ProcessState.Success() {
		ts.Fatalf("%s:\n%s", stage.weir.ProcessState, ts.ReadFile("weir.err"))
	}
}
