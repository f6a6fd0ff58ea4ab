package config

import (
	"fmt"
	"strings"
)

// Place is where a setting was written, so that an error can point at it.
type Place struct {
	file string // empty for the command line
	line int
	path string
	keys map[string]Place // those written under it
}

// Key is the place of one of a section's keys, or of the section if the key is absent.
func (p Place) Key(name string) Place {
	if place, written := p.keys[name]; written {
		return place
	}
	return p.under(name, p.line)
}

// Has reports whether the key was written.
func (p Place) Has(name string) bool {
	_, written := p.keys[name]
	return written
}

func (p Place) under(name string, line int) Place {
	return Place{file: p.file, line: line, path: strings.TrimPrefix(p.path+"."+name, ".")}
}

// Position reads like weir.yaml:12.
func (p Place) Position() string {
	if p.file == "" || p.line == 0 {
		return p.file
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

// Errorf returns an Error at the place.
func (p Place) Errorf(format string, args ...any) error {
	return &Error{p, fmt.Sprintf(format, args...)}
}

// Error is a fault in the settings. It reads as one line.
type Error struct {
	Place   Place
	Problem string
}

func (e *Error) Error() string {
	text := e.Problem
	for _, prefix := range []string{e.Place.path, e.Place.Position()} {
		if prefix != "" {
			text = prefix + ": " + text
		}
	}
	return text
}
