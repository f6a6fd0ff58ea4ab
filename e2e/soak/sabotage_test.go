//go:build interop

package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sabotages each put a statement at the top of a function, in a copy of its file.
var sabotages = []struct {
	what, file, function, statement string
	caught                          finding
}{
	{
		"lets bad records in", "produce_act.go", "func (p *production) act(",
		`if c.contract.Topic == "broken.reject" { return }`, finding{contract: reject, breach: badStored},
	},
	{
		"writes no dead letters", "quarantine.go", "func (p *production) quarantine(",
		`if p != nil { return nil }`, finding{contract: placeholders, breach: lost},
	},
	{
		"refuses what it has stored", "produce_reply.go", "func (r *produceReply) conclude(",
		`if answer != nil && len(batch.events) > 0 && batch.events[0].Topic == "broken.tag" { answer.ErrorCode = 87 }`,
		finding{contract: tag, breach: refusedStored},
	},
	{
		"filters no Fetch", "fetch_filter.go", "func (f *fetching) filter(",
		`if f != nil { return nil }`, finding{contract: audit, breach: wronglyServed},
	},
}

func catchSabotage(t *testing.T, bed *bed) {
	gateway := bed.newGateway(t, "broken", bed.build(t, "broken-weir", "-overlay", sabotagedSources(t)))
	findings := gateway.underLoad(t, func(ctx context.Context) { pause(ctx, beat(4)) }).findings()
	for _, s := range sabotages {
		i := slices.IndexFunc(findings, func(f finding) bool { return f.contract == s.caught.contract && f.breach == s.caught.breach })
		if i < 0 {
			t.Errorf("the checker passed a weir that %s", s.what)
		} else {
			t.Logf("a weir that %s: %s", s.what, findings[i])
		}
	}
}

// sabotagedSources returns an overlay for go build.
func sabotagedSources(t *testing.T) string {
	dir := t.TempDir()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for _, s := range sabotages {
		original, err := filepath.Abs(filepath.Join("../../proxy", s.file))
		must(t, err)
		source, err := os.ReadFile(original)
		must(t, err)
		before, after, found := strings.Cut(string(source), s.function)
		if !found {
			t.Fatalf("%s no longer has %q: find another place for a weir that %s", original, s.function, s.what)
		}
		overlay.Replace[original] = filepath.Join(dir, s.file)
		sabotaged := before + s.function + strings.Replace(after, "{\n", fmt.Sprintf("{\n%s\n", s.statement), 1)
		must(t, os.WriteFile(overlay.Replace[original], []byte(sabotaged), 0o600))
	}
	text, err := json.Marshal(overlay)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), text, 0o600))
	return filepath.Join(dir, "overlay.json")
}
