package inject

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
)

// These are in the template too.
const (
	containerName      = "weir"
	configVolume       = "weir-config"
	secretVolumePrefix = "weir-secret-"
)

// Each container gets the variables, so this bounds the size of a plan.
const maxContainers = 200

//go:embed sidecar.yaml.tmpl
var partsTemplate string

// Bootstrap is where the application finds weir.
func (s *sidecar) Bootstrap() string { return "127.0.0.1:" + strconv.Itoa(s.Port) }

// parts are the container, the volumes and the variables that a pod must have.
func (s *sidecar) parts() (place, error) {
	var text bytes.Buffer
	var parts yaml.Node
	if err := template.Must(template.New("sidecar").Parse(partsTemplate)).Execute(&text, s); err != nil {
		return place{}, err
	}
	if err := yaml.Unmarshal(text.Bytes(), &parts); err != nil {
		return place{}, err
	}
	return place{node: parts.Content[0]}, nil
}

// plan is what one pod lacks. The changes hold if they are made in order, as in a JSON Patch.
type plan struct {
	changes []change
	warning string
}

// plan takes a pod, or a pod's template.
func (o Options) plan(pod place) (*plan, error) {
	s, err := o.sidecarFor(annotationsOf(pod))
	if err != nil {
		return nil, err
	}
	spec := pod.at("spec")
	if err := s.fits(spec); err != nil {
		return nil, err
	}
	s.PodRunsAsRoot = spec.at("securityContext", "runAsUser").text() == "0"
	parts, err := s.parts()
	if err != nil {
		return nil, err
	}
	p := new(plan)
	if len(s.BootstrapEnv) == 0 {
		p.warning = fmt.Sprintf("no variable was pointed at weir; name it in %sbootstrap-env, or point the application at %s yourself", annotationPrefix, s.Bootstrap())
	}
	for _, container := range clients(spec) {
		if len(s.Containers) == 0 || slices.Contains(s.Containers, container.name()) {
			p.ensureItems(container.at("env"), parts.at("env").items(), p.setVariable)
		}
	}
	p.ensureItems(spec.at("initContainers"), []place{parts.at("container")}, p.updateContainer)
	p.ensureVolumes(spec.at("volumes"), parts.at("volumes").items())
	return p, nil
}

func hasSidecar(spec place) bool {
	return named(spec.at("initContainers").items(), containerName) >= 0 && named(spec.at("volumes").items(), configVolume) >= 0
}

// clients are the containers that start after weir.
func clients(spec place) []place {
	early := spec.at("initContainers").items()
	return append(early[named(early, containerName)+1:], spec.at("containers").items()...)
}

// fits says why the pod cannot have this sidecar.
func (s *sidecar) fits(spec place) error {
	lists := []place{spec.at("containers"), spec.at("initContainers"), spec.at("volumes")}
	containers, volumes := clients(spec), spec.at("volumes").items()
	for _, container := range containers {
		lists = append(lists, container.at("env"))
	}
	for _, list := range lists {
		if !list.isListOfNamed() {
			return fmt.Errorf("%s must be a list whose items each have a name", strings.Join(list.path[len(spec.path)-1:], "."))
		}
	}
	switch {
	case len(spec.at("containers").items()) == 0:
		return errors.New("the pod has no containers; give weir inject whole objects, not patches")
	case len(containers) > maxContainers:
		return fmt.Errorf("the pod has more than %d containers; use a gateway for it", maxContainers)
	case slices.Contains([]string{"true", "yes", "on", "y"}, strings.ToLower(spec.at("hostNetwork").text())):
		return errors.New("with hostNetwork, every process on the node could use the sidecar's account; use a gateway for this pod")
	case spec.at("os", "name").text() == "windows":
		return errors.New("weir's image is for Linux; use a gateway for this pod")
	case named(containers, containerName) >= 0 || !hasSidecar(spec) && slices.ContainsFunc(volumes, isOurVolume):
		return fmt.Errorf("the sidecar needs the names %s, %s and %s*; rename the pod's own container or volume", containerName, configVolume, secretVolumePrefix)
	case !hasSidecar(spec) && named(spec.at("initContainers").items(), containerName) >= 0:
		return fmt.Errorf("an init container is named %s and is not the sidecar; rename it", containerName)
	case s.StateVolume != "" && named(volumes, s.StateVolume) < 0:
		return fmt.Errorf("annotation %sstate-volume: the pod has no volume %q", annotationPrefix, s.StateVolume)
	case s.Port == s.AdminPort:
		return fmt.Errorf("%[1]sport and %[1]sadmin-port are both %d; change one", annotationPrefix, s.Port)
	}
	for _, name := range s.Containers {
		if named(containers, name) < 0 {
			return fmt.Errorf("annotation %scontainers: no container %q starts after weir", annotationPrefix, name)
		}
	}
	return s.portsAreFree(containers)
}

func (s *sidecar) portsAreFree(containers []place) error {
	annotations := map[string]string{strconv.Itoa(s.Port): "port", strconv.Itoa(s.AdminPort): "admin-port"}
	for _, container := range containers {
		for _, port := range container.at("ports").items() {
			number := port.at("containerPort").text()
			if annotation, taken := annotations[number]; taken {
				return fmt.Errorf("container %q has port %s; give weir another in the annotation %s%s", container.name(), number, annotationPrefix, annotation)
			}
		}
	}
	return nil
}

// ensureItems updates the list's items that have a wanted name, and puts the others first:
// there weir starts before other init containers, and $(VARIABLE) in later variables means weir.
func (p *plan) ensureItems(list place, wanted []place, update func(have, want place)) {
	p.prepend(list, updateItems(list, wanted, update))
}

func updateItems(list place, wanted []place, update func(have, want place)) (missing []*yaml.Node) {
	items := list.items()
	for _, want := range wanted {
		if named(items, want.name()) < 0 {
			missing = append(missing, want.node)
		}
		for _, have := range items {
			if have.name() == want.name() {
				update(have, want)
			}
		}
	}
	return missing
}

func (p *plan) setVariable(have, want place) {
	if have.at("valueFrom").node != nil {
		p.set(have, want)
	} else {
		p.set(have.at("value"), want.at("value"))
	}
}

// updateContainer keeps the keys that somebody has added, such as env.
func (p *plan) updateContainer(have, want place) {
	for _, e := range entries(want.node) {
		p.set(have.at(e.key.Value), want.at(e.key.Value))
	}
	if want.at("envFrom").node == nil && len(have.at("envFrom").items()) > 0 {
		p.set(have.at("envFrom"), place{node: sequence()})
	}
}

func isOurVolume(volume place) bool {
	return volume.name() == configVolume || strings.HasPrefix(volume.name(), secretVolumePrefix)
}

func (p *plan) ensureVolumes(list place, wanted []place) {
	missing := updateItems(list, wanted, p.set)
	for _, have := range slices.Backward(list.items()) {
		if isOurVolume(have) && named(wanted, have.name()) < 0 {
			p.changes = append(p.changes, change{remove, have, nil})
		}
	}
	p.prepend(list, missing)
}

func (p *plan) set(have, want place) {
	if !same(have.node, want.node) {
		p.changes = append(p.changes, change{set, have, want.node})
	}
}

func (p *plan) prepend(list place, items []*yaml.Node) {
	switch {
	case len(items) == 0:
	case len(list.items()) == 0:
		p.set(list, place{node: sequence(items...)})
	default:
		p.changes = append(p.changes, change{prepend, list, sequence(items...)})
	}
}
