//go:build !linux

package main

import "runtime/debug"

func shedStartUp() { debug.FreeOSMemory() }
