package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"weir/audit"
	"weir/cluster"
	"weir/config"
	"weir/deadletter"
)

type deadLetters struct {
	from           source
	box            deadletter.Box
	asJSON, dryRun bool

	settings  *config.Config
	contracts *judging
}

func dlqCommand() *cobra.Command {
	var lister, replayer deadLetters
	list := lister.command("list", "Show a topic's dead letters, and why each is there", lister.list)
	replay := replayer.command("replay", "Judge a topic's dead letters again, and send back those that pass now", replayer.replay)
	replay.Flags().BoolVar(&replayer.dryRun, "dry-run", false, "only say what would be sent")
	replay.Flags().BoolVar(&replayer.box.WithFailed, "include-failed", false, "also records whose producer was told that their batch failed")
	replay.Flags().BoolVar(&replayer.box.WithTransactional, "include-transactional", false, "also records from transactions, which may have aborted")
	return group("dlq", "List and replay dead letters", list, replay)
}

func (d *deadLetters) command(name, short string, run func() error) *cobra.Command {
	command := &cobra.Command{
		Use:     name + " TOPIC",
		Short:   short,
		Example: "  weir dlq " + name + " --config weir.yaml orders",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, topic []string) error {
			if err := d.open(topic[0]); err != nil {
				return err
			}
			defer d.contracts.close()
			if d.box.DeadLetter = cmp.Or(d.box.DeadLetter, d.contracts.Contract(topic[0]).DeadLetter); d.box.DeadLetter == "" {
				return usagef("the contract of %s has no dead_letter; name the topic that the records were meant for, or give --dead-letter", topic[0])
			}
			if err := checkTopicName(d.box.DeadLetter); err != nil {
				return err
			}
			return run()
		},
	}
	d.from.addFlags(command)
	command.Flags().StringVar(&d.box.DeadLetter, "dead-letter", "", "the dead-letter `topic`; default the contract's")
	command.Flags().BoolVar(&d.asJSON, "json", false, "print JSON")
	return command
}

func (d *deadLetters) open(topic string) (err error) {
	if err := checkTopicName(topic); err != nil {
		return err
	}
	if d.settings, err = d.from.load(); err != nil {
		return err
	}
	d.box.Source = topic
	if d.box.Cluster, err = cluster.New(d.settings.Upstream); err != nil {
		return err
	}
	d.contracts, err = openEnforcedPolicy(d.settings)
	return err
}

func (d *deadLetters) list() error {
	out, count := bufio.NewWriter(os.Stdout), 0
	encoder := json.NewEncoder(out)
	err := d.box.Read(untilSignal(), func(letter *deadletter.Letter, state deadletter.State) error {
		if count++; d.asJSON {
			return encoder.Encode(letter.Listing(state))
		}
		_, err := fmt.Fprintln(out, letter.Listing(state))
		return err
	})
	if err = errors.Join(err, out.Flush()); err == nil {
		fmt.Fprintf(os.Stderr, "%s of %s in %s\n", english.Plural(count, "dead letter", ""), d.box.Source, d.box.DeadLetter)
		d.mentionForeign()
	}
	return err
}

func (d *deadLetters) mentionForeign() {
	if d.box.Foreign > 0 {
		fmt.Fprintf(os.Stderr, "passed over %s that weir did not write\n", english.Plural(d.box.Foreign, "record", ""))
	}
}

func (d *deadLetters) replay() error {
	if d.contracts.Contract(d.box.Source).Ordered {
		return usagef("the contract of %s is ordered, and a replay would put old records after newer ones", d.box.Source)
	}
	outcome, err := d.replayOnRecord()
	if outcome == nil || err != nil && outcome.Sent == 0 {
		return err
	}
	d.mentionForeign()
	if d.asJSON {
		err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(outcome))
	} else {
		err = errors.Join(err, outcome.Print(os.Stdout, d.box.Source, d.dryRun))
	}
	if err == nil && len(outcome.TurnedAway) > 0 {
		return errFindings
	}
	return err
}

// replayOnRecord sends nothing unless the audit log can be written.
func (d *deadLetters) replayOnRecord() (*deadletter.Outcome, error) {
	if d.dryRun {
		return d.box.Replay(untilSignal(), d.contracts.Policy, true)
	}
	log, err := visitAudit(d.settings, "dlq replay", newLogger(slog.LevelWarn))
	if err != nil {
		return nil, err
	}
	outcome, err := d.box.Replay(untilSignal(), d.contracts.Policy, false)
	event := audit.Event{Kind: audit.Replay, Topic: d.box.Source, Resource: d.box.DeadLetter, Count: outcome.Sent, Result: audit.Success, Digest: d.contracts.Digest()}
	if err != nil {
		event.Result, event.Reason = audit.Failure, err.Error()
	}
	return outcome, cmp.Or(err, log.Record(event), log.Close())
}
