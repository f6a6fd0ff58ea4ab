package proxy

import (
	"math"
	"syscall"
)

// Ports, probes, the audit log, reloads and weir's own connections need open files too.
const maxSpareFiles = 200

// capacity is how many clients weir takes, and what to raise for more.
type capacity struct {
	connections int
	limitedBy   string
}

// capacityFor keeps clients from taking the last open file. Without one, /healthz would fail,
// and the restart would end every connection.
func capacityFor(wanted int) (capacity, error) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return capacity{}, err
	}
	files := int(min(limit.Cur, math.MaxInt32))
	// Each client's connection has one to a broker.
	if room := (files - min(files/2, maxSpareFiles)) / 2; room < wanted {
		return capacity{room, "the limit on open files (ulimit -n)"}, nil
	}
	return capacity{wanted, "limits.connections"}, nil
}
