//go:build interop

package deploy

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fence = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")
	// A block of YAML opens with its file's name.
	fileName = regexp.MustCompile(`^# (\S+)\n`)
	// These need a container engine, a node or systemd, and the docs say that they were not run.
	cannotRun = regexp.MustCompile(`^(docker|sudo|kubectl (rollout status|logs|exec))\b`)
)

// guide is the sections of a page that are still to be followed.
type guide struct{ sections []string }

func openGuide(t *testing.T, file string) *guide {
	g := &guide{strings.Split(projectFile(t, file), "\n## ")}
	t.Cleanup(func() {
		if rest := strings.Join(g.sections, "\n"); !t.Failed() && fence.MatchString(rest) {
			t.Errorf("%s: no test follows %s", file, fence.FindString(rest))
		}
	})
	return g
}

// follow saves the files and runs the commands of each section, down to the end of this one.
func (g *guide) follow(t *testing.T, heading string, s shell, local *strings.Replacer) {
	t.Helper()
	last := slices.IndexFunc(g.sections, func(section string) bool { return strings.HasPrefix(section, heading+"\n") })
	if last < 0 {
		t.Fatalf("no section %q is left", heading)
	}
	for _, block := range fence.FindAllStringSubmatch(strings.Join(g.sections[:last+1], "\n"), -1) {
		text := local.Replace(block[2])
		if block[1] != "sh" {
			name := fileName.FindStringSubmatch(text)
			if name == nil {
				t.Fatalf("this block names no file:\n%s", text)
			}
			s.write(t, name[1], text)
			continue
		}
		commands := strings.Split(strings.ReplaceAll(text, "\\\n", ""), "\n")
		s.run(t, strings.Join(slices.DeleteFunc(commands, cannotRun.MatchString), "\n"))
	}
	g.sections = g.sections[last+1:]
}
