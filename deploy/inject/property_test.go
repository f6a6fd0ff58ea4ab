package inject

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const fullPod = `
kind: Pod
spec:
  initContainers: [{name: first, args: ["a: b", "# c\nd\n"]}]
  containers:
    - {name: app, env: [{name: A, value: "it's \"é\" ]"}, {name: BROKERS, value: "a:1, b:2"}]}
    - {name: other, env: [{name: BROKERS, valueFrom: {secretKeyRef: {name: a, key: "b }\nc"}}}], args: []}
    - {name: last, env: [], workingDir: "/a\n\n"}
  volumes: [{name: own, emptyDir: {}}]
`

// restyle writes the same pod in another way: in any order, quoting and nesting, with comments.
func restyle(node *yaml.Node, random *rand.Rand, inFlow bool) {
	if node.Kind == yaml.ScalarNode {
		styles := []yaml.Style{0, 0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle, yaml.LiteralStyle}
		node.Style = styles[random.IntN(len(styles))]
		return
	}
	if node.Style = 0; inFlow || random.IntN(6) == 0 {
		node.Style, inFlow = yaml.FlowStyle, true
	}
	members := node.Content
	if node.Kind == yaml.MappingNode {
		random.Shuffle(len(members)/2, func(i, j int) {
			members[2*i], members[2*j] = members[2*j], members[2*i]
			members[2*i+1], members[2*j+1] = members[2*j+1], members[2*i+1]
		})
	}
	for i, member := range members {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if !isKey {
			restyle(member, random, inFlow)
		}
		// A comment inside valueFrom goes with it.
		if isKey && !inFlow && !slices.Contains([]string{"valueFrom", "secretKeyRef", "name", "key"}, member.Value) && random.IntN(3) == 0 {
			member.HeadComment = "# kept: [ '"
		}
	}
}

func TestAnyStyleOfAPodGetsTheSameSidecar(t *testing.T) {
	meaning := func(text string) (decoded map[string]any) {
		must(t, yaml.Unmarshal([]byte(text), &decoded))
		return decoded
	}
	want := meaning(injected(t, fullPod, testOptions))
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var document yaml.Node
		must(t, yaml.Unmarshal([]byte(fullPod), &document))
		restyle(document.Content[0], random, false)
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2 + random.IntN(3))
		if random.IntN(2) == 0 {
			encoder.CompactSeqIndent()
		}
		must(t, encoder.Encode(&document))
		got := injected(t, text.String(), testOptions)
		if !reflect.DeepEqual(meaning(got), want) || strings.Count(got, "# kept") != strings.Count(text.String(), "# kept") {
			t.Fatalf("seed %d: from\n%s\ngot\n%s", seed, &text, got)
		}
	}
}
