package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/config"
	"weir/policy"
	"weir/validate"
)

type validation struct {
	from         source
	topic, key   string
	principal    string
	headers      []string
	lines        bool
	asJSON       bool
	started      time.Time
	anyViolation bool
}

type validated struct {
	Input   string `json:"input"`
	Outcome string `json:"outcome"`
	*validate.Report
}

func validateCommand() *cobra.Command {
	v := validation{from: source{Overrides: config.Overrides{NoCluster: true}}, started: time.Now()}
	command := &cobra.Command{
		Use:     "validate --topic TOPIC [FILE...]",
		Short:   "Judge payloads from files or standard input, as the proxy would",
		Long:    "Judge payloads as the proxy would. Each file is one record's value, byte for byte.",
		Example: "  weir validate --config weir.yaml --topic orders order.bin",
		RunE: func(command *cobra.Command, files []string) error {
			record, err := v.record(command.Flags().Changed("key"))
			if err != nil {
				return err
			}
			if len(files) == 0 {
				files = []string{"-"}
			}
			return v.run(record, files)
		},
	}
	v.from.addFlags(command)
	flags := command.Flags()
	flags.StringVar(&v.topic, "topic", "", "the `topic` whose contract applies")
	flags.StringVar(&v.key, "key", "", "the records' key, or @FILE; default null")
	flags.StringArrayVar(&v.headers, "header", nil, "a header, as `NAME=VALUE` or NAME=@FILE; may be repeated")
	flags.StringVar(&v.principal, "principal", "", "the producer's `name`; default any that is allowed")
	flags.BoolVar(&v.lines, "lines", false, "take each line that is not blank as a value")
	flags.BoolVar(&v.asJSON, "json", false, "print a line of JSON for each value")
	_ = command.MarkFlagRequired("topic") // the flag exists
	return command
}

func (v *validation) record(hasKey bool) (record kgo.Record, err error) {
	if hasKey {
		if record.Key, err = textOrFile(v.key); err != nil {
			return record, err
		}
	}
	for _, header := range v.headers {
		name, text, found := strings.Cut(header, "=")
		if !found {
			return record, usagef("--header takes NAME=VALUE")
		}
		value, err := textOrFile(text)
		if err != nil {
			return record, err
		}
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: name, Value: value})
	}
	return record, checkTopicName(v.topic)
}

func textOrFile(text string) ([]byte, error) {
	if file, isFile := strings.CutPrefix(text, "@"); isFile {
		return readInput(file, maxKeyOrHeader)
	}
	return []byte(text), nil
}

const maxKeyOrHeader = 16 << 20

func readInput(file string, limit config.Size) (content []byte, err error) {
	in := os.Stdin
	if file != "-" {
		if in, err = os.Open(file); err != nil {
			return nil, usageError{err}
		}
		defer in.Close()
	}
	if content, err = io.ReadAll(io.LimitReader(in, int64(limit)+1)); err != nil {
		return nil, usageError{err}
	}
	if len(content) > int(limit) {
		return nil, usagef("%q is larger than a request may be (%s); split it", file, limit)
	}
	return content, nil
}

func (v *validation) run(record kgo.Record, files []string) error {
	settings, err := v.from.load()
	if err != nil {
		return err
	}
	if len(settings.Registry.URL) == 0 && len(settings.Topics) == 0 {
		return usagef("there is nothing to judge by; give --config FILE or --registry URL")
	}
	contracts, err := openToolPolicy(settings)
	if err != nil {
		return err
	}
	defer contracts.close()
	for _, file := range files {
		content, err := readInput(file, settings.Limits.RequestBytes)
		if err != nil {
			return err
		}
		if v.lines && len(bytes.TrimSpace(content)) == 0 {
			return usagef("%q has no line to judge", file)
		}
		for name, value := range v.values(file, content) {
			record.Value = value
			if err := v.judge(contracts.Policy, name, record); err != nil {
				return err
			}
		}
	}
	if v.anyViolation {
		return errFindings
	}
	return nil
}

func (v *validation) values(file string, content []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if !v.lines {
			yield(file, content)
			return
		}
		number := 0
		for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
			number++
			if line = bytes.TrimRight(line, "\r\n"); len(bytes.TrimSpace(line)) > 0 && !yield(fmt.Sprintf("%s:%d", file, number), line) {
				return
			}
		}
	}
}

func (v *validation) judge(contracts *policy.Policy, name string, record kgo.Record) error {
	occasion := policy.Occasion{Direction: policy.Produce, Arrived: v.started, Principal: v.principal, AnyPrincipal: v.principal == ""}
	verdict, err := contracts.JudgeRecord(context.Background(), new(policy.Judge), contracts.Contract(v.topic), &record, occasion)
	if err != nil {
		return fmt.Errorf("no verdict on %q: %w", name, err)
	}
	result, text := validated{Input: name, Outcome: "ok"}, "ok"
	switch {
	case verdict.Violations > 0:
		v.anyViolation = true
		result.Outcome, result.Report, text = "violation", new(verdict.Findings[0].Report()), verdict.Findings[0].String()
	case !verdict.Checked:
		result.Outcome, text = "unchecked", "unchecked: nothing is asked of this topic; see weir check --explain"
	}
	if v.asJSON {
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	_, err = fmt.Printf("%s: %s\n", name, text)
	return err
}
