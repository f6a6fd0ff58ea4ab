package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"weir/cluster"
	"weir/config"
	"weir/deadletter"
	"weir/policy"
)

// checkLive tries every connection and credential, and then holds what exists to its contract.
func checkLive(ctx context.Context, settings *config.Config, contracts *judging) ([]error, error) {
	brokers, err := cluster.New(settings.Upstream)
	if err != nil {
		return nil, err
	}
	unreachable := brokers.Try(ctx)
	findings := slices.Concat(unreachable, policy.TryKeys(ctx, settings.Keys))
	for _, listener := range settings.Listen {
		for _, id := range brokers.Brokers() {
			findings = append(findings, listener.CheckBroker(id))
		}
	}
	var registryDown error
	if contracts.schemas != nil {
		registryDown = pingRegistry(ctx, contracts)
	}
	findings = append(findings, registryDown)
	if len(unreachable) > 0 || len(settings.Topics) == 0 && !contracts.Governs() {
		return findings, nil
	}
	if brokers.DemandsSASL() && settings.Upstream.OwnAccount == "" {
		if contracts.NeedsOwnAccount() {
			findings = append(findings, settings.Upstream.At.Key("own_account").Errorf(
				"missing; the cluster demands SASL, so weir needs an account to write dead letters and to hold existing topics to their contracts"))
		}
		return findings, nil
	}
	client, err := brokers.NewClient()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return append(findings, departures(ctx, kadm.NewClient(client), contracts.Policy, registryDown == nil)...), nil
}

func pingRegistry(ctx context.Context, contracts *judging) error {
	ctx, cancel := context.WithTimeout(ctx, liveTimeout)
	defer cancel()
	return contracts.schemas.Ping(ctx)
}

func departures(ctx context.Context, admin *kadm.Client, contracts *policy.Policy, withSubjects bool) (findings []error) {
	asking, cancel := context.WithTimeout(ctx, liveTimeout)
	defer cancel()
	topics, err := admin.ListTopics(asking)
	if err != nil {
		return []error{fmt.Errorf("cannot list the topics: %w", err)}
	}
	var settings map[string]cluster.Settings
	free := func(name string) bool {
		contract := contracts.Contract(name)
		return len(contract.Governed()) == 0 && !contract.HoldsDeadLetters()
	}
	if governed := slices.DeleteFunc(topics.Names(), free); len(governed) > 0 {
		settings, err = cluster.DescribeTopics(asking, admin, governed...)
		findings = append(findings, err)
	}
	for _, name := range topics.Names() {
		contract := contracts.Contract(name)
		objections := contract.Objections(settings[name])
		if contract.HoldsDeadLetters() {
			objections = append(objections, deadletter.Objections(name, settings[name])...)
		}
		if objection := contracts.NameObjection(contract); objection != "" {
			objections = append(objections, objection)
		}
		if withSubjects {
			objections = append(objections, contracts.SubjectObjections(ctx, contract)...)
		}
		for _, objection := range objections {
			findings = append(findings, fmt.Errorf("%s: %s", name, objection))
		}
	}
	return findings
}
