//go:build interop

package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"weir/internal/kafkabed"
)

func TestTheDemosKcatCommandsWorkAsPrinted(t *testing.T) {
	t.Parallel()
	log, err := os.Create(filepath.Join(workDir, "demo.log"))
	must(t, err)
	defer log.Close()
	cmd := exec.Command(weirBinary(t), "demo")
	cmd.Stdout, cmd.Stderr = log, log
	demo, err := kafkabed.Start(cmd)
	must(t, err)
	defer func() { must(t, demo.Stop(syscall.SIGINT)) }()

	var shown []byte
	must(t, withLog(demo.Await(t.Context(), func(context.Context) error {
		if shown, _ = os.ReadFile(log.Name()); !strings.Contains(string(shown), "Ctrl-C") {
			return errors.New("the demo has not printed its commands")
		}
		return nil
	}), log.Name()))

	commands := regexp.MustCompile(`(?m)^  .*kcat -.*$`).FindAllString(string(shown), -1)
	wanted := []string{`^$`, `failed to validate record`, `^(offset \d: \d+ bytes\n){3}$`}
	if len(commands) != len(wanted) {
		t.Fatalf("the demo shows %q", commands)
	}
	notice := regexp.MustCompile(`(?m)^% Reached end.*\n`)
	for i, command := range commands {
		output, err := exec.CommandContext(bounded(t), "sh", "-c", command).CombinedOutput()
		if refused := i == 1; (err != nil) != refused || !regexp.MustCompile(wanted[i]).Match(notice.ReplaceAll(output, nil)) {
			t.Errorf("%s: %v\n%s", command, err, output)
		}
	}
}
