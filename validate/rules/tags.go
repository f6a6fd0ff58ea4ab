package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// tagPattern puts tags on the fields whose full names it matches.
type tagPattern struct {
	fullName *regexp.Regexp
	// name is the pattern's last part, which is all that can be matched before a JSON property's path is known.
	name *regexp.Regexp
	tags []string
}

var wildcards = strings.NewReplacer(`\*\*\.\*`, ".*", `\*\*`, ".*", `\*`, "[^.]*", `\?`, "[^.]")

func compileTags(byPattern map[string][]string) (patterns []tagPattern) {
	compile := func(glob string) *regexp.Regexp {
		return regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(glob)) + "$")
	}
	for _, glob := range slices.Sorted(maps.Keys(byPattern)) {
		if len(glob) > longestTagPattern {
			continue
		}
		last := glob[strings.LastIndexByte(glob, '.')+1:]
		if strings.Contains(last, "**") {
			last = "**"
		}
		patterns = append(patterns, tagPattern{compile(glob), compile(last), byPattern[glob]})
	}
	return patterns
}

// No field has a longer name, and the regular expression of a far longer one would not compile.
const longestTagPattern = 4096

// tagsOf adds the metadata's tags to those that the schema's text gives a field.
func (s *RuleSet) tagsOf(fullName string, inline []string) []string {
	tags := slices.Clone(inline)
	for _, pattern := range s.tags {
		if pattern.fullName.MatchString(fullName) {
			tags = append(tags, pattern.tags...)
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// possibleTags are all that a JSON property of that name could have, on any path.
func (s *RuleSet) possibleTags(name string, inline []string) []string {
	tags := slices.Clone(inline)
	for _, pattern := range s.tags {
		if pattern.name.MatchString(name[strings.LastIndexByte(name, '.')+1:]) {
			tags = append(tags, pattern.tags...)
		}
	}
	return tags
}

// takes reports whether the rule applies to a field with those tags. A rule with none applies to all.
func (r *schemaRule) takes(tags []string) bool {
	return len(r.Tags) == 0 || slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(r.Tags, tag) })
}
