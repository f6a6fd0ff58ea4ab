package config

import "runtime/debug"

const minMemory = 16 * mebibyte

// ProcessMemory is the Go runtime's limit, which follows the container's or GOMEMLIMIT.
func ProcessMemory() Size { return Size(debug.SetMemoryLimit(-1)) }

// defaultMemory leaves half of what the process has to schemas, connections and garbage.
func defaultMemory() Size {
	return min(1024, max(ProcessMemory()/2, minMemory)/mebibyte) * mebibyte
}

func (l *Limits) checkMemory() error {
	switch at := l.At.Key("memory"); {
	case l.Memory < minMemory:
		return at.Errorf("must be at least %s", Size(minMemory))
	case l.Memory > ProcessMemory():
		return at.Errorf("%s is more than the %s that weir has; lower it, or raise the container's memory limit or GOMEMLIMIT", l.Memory, ProcessMemory())
	}
	return nil
}
