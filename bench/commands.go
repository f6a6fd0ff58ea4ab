package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
)

// command runs weir to its end, and reads what it prints with --json into result.
// The time is the whole process's, start-up included.
func command[T any](t *trial, profiled bool, wantExit int, args ...string) (result T, used usage, err error) {
	cmd := t.weirCommand(t.weir, profiled, append(args, "--json")...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	err = cmd.Run()
	if cmd.ProcessState == nil {
		return result, used, err
	}
	used = usage{cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), wall: time.Since(start)}
	if exit := cmd.ProcessState.ExitCode(); exit != wantExit {
		return result, used, fmt.Errorf("weir %s ended with %d, not %d:\n%.1000s%.1000s", args[0], exit, wantExit, &stdout, &stderr)
	}
	return result, used, json.Unmarshal(stdout.Bytes(), &result)
}

func (t *trial) timeCommand(sample func() (usage, error)) ([]figure, error) {
	taken, err := interleave(t.rounds, sample)
	if err != nil {
		return nil, err
	}
	return []figure{{unit: perCPUSecond, weir: each(taken[0], usage.perCPUSecond)}}, nil
}
