package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime is what all of a process's threads have used, in user and kernel mode.
// The process's own clock counts nanoseconds, where /proc counts hundredths of a second.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2 // as in clock_getcpuclockid(3)
	var used unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &used)
	return time.Duration(used.Nano()), err
}

func memoryOf(pid int) (memory, error) {
	status := fmt.Sprintf("/proc/%d/status", pid)
	var m memory
	for name, into := range map[string]*float64{"VmRSS": &m.now, "RssAnon": &m.anonymous, "VmHWM": &m.peak} {
		if _, err := fmt.Sscan(procField(status, name), into); err != nil {
			return m, fmt.Errorf("%s of %s: %w", name, status, err)
		}
		*into /= kib
	}
	return m, nil
}

func processorName() string { return procField("/proc/cpuinfo", "model name") }

// procField returns "" where the file or the field is missing.
func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// openFileLimit is what a Go program may open: it raises its own limit to the hard one.
func openFileLimit() (int, error) {
	var limit unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	return int(min(limit.Max, 1<<30)), err
}
