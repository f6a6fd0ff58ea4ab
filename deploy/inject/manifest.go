package inject

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxManifestBytes = 32 << 20
	byteOrderMark    = "\uFEFF"
)

// podPaths lead from each workload, by its API group and kind, to its pod.
var podPaths = map[string][]string{
	"/Pod":                   {},
	"/PodTemplate":           {"template"},
	"/ReplicationController": {"spec", "template"},
	"apps/Deployment":        {"spec", "template"},
	"apps/ReplicaSet":        {"spec", "template"},
	"apps/StatefulSet":       {"spec", "template"},
	"apps/DaemonSet":         {"spec", "template"},
	"batch/Job":              {"spec", "template"},
	"batch/CronJob":          {"spec", "jobTemplate", "spec", "template"},
}

// Result is a manifest with the sidecar in it.
type Result struct {
	Text string
	// Notes say what became of each workload.
	Notes []string
}

// Manifest adds the sidecar to every pod in YAML or JSON. It only splices the text, so all else
// stays byte for byte, and it reads the result again to prove that nothing else changed its meaning.
func Manifest(input io.Reader, options Options) (Result, error) {
	text, mark, err := readText(input)
	if err != nil {
		return Result{}, err
	}
	before, err := parse(text)
	if err != nil {
		return Result{}, err
	}
	m := &manifest{source: before, options: options, visited: map[*yaml.Node]bool{}}
	wanted := make([]*yaml.Node, len(before.documents))
	for i, document := range before.documents {
		m.changes = nil
		if err := m.visit(place{node: document}, "", ""); err != nil {
			return Result{}, err
		}
		wanted[i] = changed(document, m.changes)
	}
	if len(m.notes) == 0 {
		m.notes = []string{"the manifest has no pods, so nothing was added"}
	}
	text = before.spliced(m.splices)
	return Result{mark + text, m.notes}, m.check(text, wanted)
}

func readText(input io.Reader) (text, mark string, err error) {
	content, err := io.ReadAll(io.LimitReader(input, maxManifestBytes+1))
	if err != nil {
		return "", "", err
	}
	if len(content) > maxManifestBytes {
		return "", "", fmt.Errorf("the manifest is larger than %d MiB; split it", maxManifestBytes>>20)
	}
	if bytes.HasPrefix(content, []byte(byteOrderMark)) {
		mark = byteOrderMark
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return string(content), mark, err
}

type manifest struct {
	*source
	options Options
	visited map[*yaml.Node]bool
	changes []change // to the document at hand
	splices []splice
	notes   []string
}

// visit takes the API version and kind that the items of a typed list leave out.
func (m *manifest) visit(object place, apiVersion, kind string) error {
	if m.visited[object.node] {
		return nil
	}
	m.visited[object.node] = true
	apiVersion, kind = cmp.Or(object.at("apiVersion").text(), apiVersion), cmp.Or(object.at("kind").text(), kind)
	if itemKind, isList := strings.CutSuffix(kind, "List"); isList {
		for _, item := range object.at("items").items() {
			if err := m.visit(item, apiVersion, itemKind); err != nil {
				return err
			}
		}
		return nil
	}
	group := apiVersion[:max(0, strings.Index(apiVersion, "/"))]
	name := fmt.Sprintf("%q", kind+"/"+cmp.Or(object.at("metadata").name(), object.at("metadata", "generateName").text()))
	path, isWorkload := podPaths[group+"/"+kind]
	if !isWorkload {
		if object.at("spec", "template", "spec", "containers").node != nil {
			m.notes = append(m.notes, name+": left alone, since it is not one of Kubernetes' own workloads; use the webhook for its pods")
		}
		return nil
	}
	note, err := m.addSidecar(object, path)
	if err != nil {
		return fmt.Errorf("line %d: %s: %w", m.line(m.start(object.node)), name, err)
	}
	m.notes = append(m.notes, name+": "+note)
	return nil
}

func (m *manifest) addSidecar(object place, path []string) (note string, err error) {
	pod := object.at(path...)
	if len(path) > 0 && len(annotationsOf(object)) > 0 {
		return "", fmt.Errorf("%s annotations belong to the pod; move them to %s.metadata.annotations", annotationPrefix, strings.Join(path, "."))
	}
	if optsOut(annotationsOf(pod)) {
		return "left alone, as its annotation asks", nil
	}
	plan, err := m.options.plan(pod)
	if err != nil {
		return "", err
	}
	editor := m.editorFor(pod.at("spec"))
	for _, c := range plan.changes {
		m.splices = append(m.splices, editor.splice(c))
	}
	m.changes = append(m.changes, plan.changes...)
	switch {
	case len(plan.changes) == 0:
		note = "has the sidecar already"
	case hasSidecar(pod.at("spec")):
		note = "updated the sidecar"
	default:
		note = "added the sidecar"
	}
	if plan.warning != "" {
		note += "; " + plan.warning
	}
	return note, nil
}

func (m *manifest) check(text string, wanted []*yaml.Node) error {
	const problem = "the sidecar cannot be added without changing something else; write out the anchors and aliases that the pod shares"
	after, err := parse(text)
	if err != nil || len(after.documents) != len(wanted) {
		return errors.New(problem)
	}
	for i, document := range after.documents {
		if !same(document, wanted[i]) {
			return fmt.Errorf("line %d: %s", m.line(m.start(m.documents[i])), problem)
		}
	}
	return nil
}
