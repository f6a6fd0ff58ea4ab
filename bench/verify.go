package main

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"weir/audit"
	"weir/config"
	"weir/validate"
)

// auditVerify checks a signed log of violations, and must then find one changed byte near its end.
func auditVerify(megabytes int) func(*trial) ([]figure, error) {
	type proof struct {
		Lines             int
		SignaturesChecked bool `json:"signatures_checked"`
	}
	return func(t *trial) ([]figure, error) {
		log, publicKey := filepath.Join(t.dir, "audit.jsonl"), filepath.Join(t.dir, "audit.pub")
		text, err := writeLog(log, publicKey, megabytes)
		if err != nil {
			return nil, err
		}
		args, lines := []string{"audit", "verify", "--public-key", publicKey, log}, bytes.Count(text, []byte("\n"))
		figures, err := t.timeCommand(func() (usage, error) {
			said, used, err := command[proof](t, true, 0, args...)
			if err == nil && said != (proof{lines, true}) {
				err = fmt.Errorf("of %d signed lines, it verified %+v", lines, said)
			}
			used.bytes = len(text)
			return used, err
		})
		if err != nil {
			return nil, err
		}
		text[bytes.LastIndex(text, []byte("orders"))] = 'O'
		if err := os.WriteFile(log, text, 0o600); err != nil {
			return nil, err
		}
		_, _, err = command[proof](t, false, 1, args...)
		return figures, err
	}
}

// writeLog starts the log again and again, since within one period it would fold so many events.
func writeLog(path, publicKey string, megabytes int) ([]byte, error) {
	const senders, eventsEach = 32, 32
	private, public, err := audit.NewKey()
	settings := &config.AuditLog{
		Path: config.Destination(path), KeyFile: config.Path(publicKey + ".key"),
		Rotate: config.Rotation{Size: 1 << 30, Age: config.Duration(100 * patience)},
	}
	if err := errors.Join(err, os.WriteFile(publicKey, public, 0o600), os.WriteFile(string(settings.KeyFile), private, 0o600)); err != nil {
		return nil, err
	}
	for size := int64(0); size < int64(megabytes)*1e6; {
		log, err := audit.Open(audit.Options{Settings: settings, Logger: slog.Default()})
		if err != nil {
			return nil, err
		}
		for n := range senders * eventsEach {
			log.Note(audit.Event{
				Kind: audit.Violation, Client: audit.Client{Principal: fmt.Sprint("team-", n%senders), Address: "127.0.0.1:40000", ID: "producer-1"},
				Topic: topicName(n), Partition: audit.Is(int32(n % 12)), Direction: "produce", Action: "reject", Contract: "team-*",
				Code: validate.BadPayload, Path: "$.lines[3].qty", Reason: "int is cut short",
			})
		}
		closeErr := log.Close()
		file, err := os.Stat(path)
		if err := errors.Join(closeErr, err); err != nil {
			return nil, err
		}
		size = file.Size()
	}
	return os.ReadFile(path)
}
