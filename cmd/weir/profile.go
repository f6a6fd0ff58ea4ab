package main

import (
	"fmt"
	"os"
	"runtime/pprof"
)

// profiled runs work and, if WEIR_CPU_PROFILE names a file, writes a CPU profile of it there.
// A profile holds the names of functions, and nothing of records or keys.
func profiled(work func() int) int {
	path := os.Getenv("WEIR_CPU_PROFILE")
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err == nil {
		defer file.Close()
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "weir: %v; correct or unset WEIR_CPU_PROFILE\n", err)
		return exitUsage
	}
	defer pprof.StopCPUProfile()
	return work()
}
