package main

import (
	"context"
	"net"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kgo"
)

func init() {
	scriptCommands["crowd"] = scriptCrowd
	scriptCommands["disperse"] = scriptDisperse
	scriptCommands["regular"] = scriptRegular
}

// scriptCrowd opens connections that send nothing, and stay until disperse.
func scriptCrowd(ts *testscript.TestScript, _ bool, args []string) {
	args = scriptArgs(ts, nil, args, 2, "crowd ADDRESS COUNT")
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	stage := stageOf(ts)
	for range count {
		// weir may refuse it before the dial returns.
		if conn, err := net.Dial("tcp", args[0]); err == nil {
			ts.Defer(func() { conn.Close() })
			stage.crowd = append(stage.crowd, conn)
		}
	}
}

func scriptDisperse(ts *testscript.TestScript, _ bool, _ []string) {
	for _, conn := range stageOf(ts).crowd {
		conn.Close()
	}
}

// scriptRegular produces a file with a client that keeps its connections from call to call.
func scriptRegular(ts *testscript.TestScript, _ bool, args []string) {
	args = scriptArgs(ts, nil, args, 3, "regular ADDRESS TOPIC FILE")
	stage := stageOf(ts)
	if stage.regular == nil {
		client, err := kgo.NewClient(kgo.SeedBrokers(args[0]), kgo.ProducerLinger(0), kgo.ConnIdleTimeout(10*scriptPatience))
		ts.Check(err)
		ts.Defer(client.Close)
		stage.regular = client
	}
	ctx, cancel := context.WithTimeout(context.Background(), scriptPatience)
	defer cancel()
	ts.Check(stage.regular.ProduceSync(ctx, &kgo.Record{Topic: args[1], Value: []byte(ts.ReadFile(args[2]))}).FirstErr())
}
