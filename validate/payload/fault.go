// Package payload holds what the checkers of every format share.
package payload

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Source is the text of a schema that another one refers to by Name.
type Source struct {
	Name string
	Text string
}

// Fault says where a payload departs from its schema. It names the place and
// the expectation, and never holds anything that the payload held.
//
// A checker makes it at the failing value and adds a step at each level on the way out.
type Fault struct {
	Reason string
	steps  []string // innermost first
}

// A path keeps this many steps at each end, so that a reason fits a log line and a header.
const stepsKeptPerEnd = 12

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

// InField places the fault inside a field that the schema declares.
func (f *Fault) InField(name string) *Fault {
	if plainName.MatchString(name) {
		return f.in("." + name)
	}
	return f.in("[" + strconv.Quote(name) + "]")
}

// InIndex places the fault inside an array's element.
func (f *Fault) InIndex(index int) *Fault { return f.in("[" + strconv.Itoa(index) + "]") }

// InEntry places the fault under a map key or an undeclared property, whose name is content.
func (f *Fault) InEntry() *Fault { return f.in(".*") }

func (f *Fault) in(step string) *Fault {
	f.steps = append(f.steps, step)
	return f
}

// Path reads like $.lines[3].qty.
func (f *Fault) Path() string {
	steps := slices.Clone(f.steps)
	slices.Reverse(steps)
	if len(steps) > 2*stepsKeptPerEnd {
		steps = slices.Replace(steps, stepsKeptPerEnd, len(steps)-stepsKeptPerEnd, ".(...)")
	}
	return "$" + strings.Join(steps, "")
}
