package main

import (
	"os"
	"regexp"
	"runtime/debug"
	"strconv"

	"golang.org/x/sys/unix"
)

// A read-only mapping of a file, none of whose pages has been changed.
var untouchedMapping = regexp.MustCompile(`(?m)^([0-9a-f]+)-([0-9a-f]+) r-.p .* (/.*)\n(?:[A-Z]\w+:.*\n)*?Anonymous: +(\d+) kB`)

// shedStartUp gives back what only starting needed. Every library's initialisation touches
// its part of the binary, and those pages would count against a sidecar for as long as it runs.
// They stay in the page cache, as the first to be reclaimed. A failure only leaves them resident.
func shedStartUp() {
	mappings, _ := os.ReadFile("/proc/self/smaps")
	binary, _ := os.Executable()
	found := untouchedMapping.FindAllStringSubmatch(string(mappings), -1)
	debug.FreeOSMemory()
	for _, mapping := range found {
		if mapping[3] != binary || mapping[4] != "0" {
			continue
		}
		start, _ := strconv.ParseUint(mapping[1], 16, 64)
		end, _ := strconv.ParseUint(mapping[2], 16, 64)
		for _, advice := range []uintptr{unix.MADV_NOHUGEPAGE, unix.MADV_COLD, unix.MADV_DONTNEED} {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(start), uintptr(end-start), advice)
		}
	}
}
