//go:build !linux

package main

import (
	"errors"
	"runtime"
	"time"
)

var errNotLinux = errors.New("another process's CPU time and memory are read only on Linux")

func cpuTime(int) (time.Duration, error) { return 0, errNotLinux }
func memoryOf(int) (memory, error)       { return memory{}, errNotLinux }
func openFileLimit() (int, error)        { return 0, errNotLinux }
func processorName() string              { return runtime.GOARCH }
