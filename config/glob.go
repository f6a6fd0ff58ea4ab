package config

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Glob matches topic names, with *, ? and [a-z].
type Glob string

var (
	globClass = regexp.MustCompile(`\[[^\]]*\]`)
	globText  = regexp.MustCompile(`^[a-zA-Z0-9._*?-]+$`)
)

// UnmarshalText implements encoding.TextUnmarshaler. A pattern that no topic can match is
// an error, since its contract would protect nothing.
func (g *Glob) UnmarshalText(text []byte) error {
	// Shells negate a class with !, and path.Match with ^.
	*g = Glob(strings.ReplaceAll(strings.TrimSpace(string(text)), "[!", "[^"))
	if _, err := path.Match(string(*g), ""); err != nil || !globText.MatchString(g.withoutClasses()) {
		return fmt.Errorf(`%q can match no topic; write a name or a glob such as "orders.*", or a list of them (not a regular expression)`, text)
	}
	return nil
}

// Matches reports whether the topic is one of the glob's.
func (g Glob) Matches(topic string) bool {
	matched, _ := path.Match(string(g), topic) // UnmarshalText has checked the pattern
	return matched
}

// covers reports whether g surely matches every topic that other does.
func (g Glob) covers(other Glob) bool {
	onlyStars := !strings.ContainsAny(string(g), "?[")
	otherIsName := !strings.ContainsAny(string(other), "*?[")
	return g == other || (onlyStars || otherIsName) && g.Matches(other.withoutClasses())
}

func (g Glob) withoutClasses() string { return globClass.ReplaceAllString(string(g), "?") }

// Unreachable describes each pattern that an earlier contract keeps from ever matching, and each include that finds nothing.
func (c *Config) Unreachable() []error {
	findings := slices.Clone(c.emptyIncludes)
	for i, contract := range c.Topics {
		for _, glob := range contract.Match {
			if earlier := firstCovering(c.Topics[:i], glob); earlier != nil {
				findings = append(findings, contract.At.Key("match").Errorf(
					"%q can never match: %q at %s comes first; move this entry above it, or remove it", glob, earlier.Name(), earlier.At.Position()))
			}
		}
	}
	return findings
}

func firstCovering(contracts []Contract, glob Glob) *Contract {
	for i, contract := range contracts {
		for _, earlier := range contract.Match {
			if earlier.covers(glob) {
				return &contracts[i]
			}
		}
	}
	return nil
}

var globStep = regexp.MustCompile(`\[[^\]]*\]|.`)

// overlaps reports whether some topic matches both.
func (g Glob) overlaps(other Glob) bool {
	if fixed, otherFixed := g.fixedStart(), other.fixedStart(); !strings.HasPrefix(fixed, otherFixed) && !strings.HasPrefix(otherFixed, fixed) {
		return false
	}
	a, b := globStep.FindAllString(string(g), -1), globStep.FindAllString(string(other), -1)
	tried := map[[2]int]bool{}
	var from func(i, j int) bool
	from = func(i, j int) bool {
		if tried[[2]int{i, j}] {
			return false
		}
		tried[[2]int{i, j}] = true
		switch moreA, moreB := i < len(a), j < len(b); {
		case moreA && a[i] == "*" || moreB && b[j] == "*":
			// A star ends here, or takes the other's next step.
			return moreA && from(i+1, j) || moreB && from(i, j+1)
		case moreA && moreB:
			return shareALetter(Glob(a[i]), Glob(b[j])) && from(i+1, j+1)
		default:
			return !moreA && !moreB
		}
	}
	return from(0, 0)
}

func (g Glob) fixedStart() string { return string(g[:strings.IndexAny(string(g)+"*", "*?[")]) }

func shareALetter(a, b Glob) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return strings.ContainsFunc(letters, func(letter rune) bool { return a.Matches(string(letter)) && b.Matches(string(letter)) })
}
