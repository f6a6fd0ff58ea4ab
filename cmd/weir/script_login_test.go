package main

import (
	"context"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

func init() { scriptCommands["login"] = scriptLogin }

// scriptLogin authenticates with SCRAM-SHA-512, and asks for the brokers.
func scriptLogin(ts *testscript.TestScript, neg bool, args []string) {
	args = scriptArgs(ts, nil, args, 3, "login ADDRESS USER PASSWORD")
	client, err := kgo.NewClient(kgo.SeedBrokers(args[0]), kgo.SASL(scram.Auth{User: args[1], Pass: args[2]}.AsSha512Mechanism()))
	ts.Check(err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), scriptPatience)
	defer cancel()
	scriptOutcome(ts, neg, client.Ping(ctx))
}
