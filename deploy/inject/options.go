// Package inject adds weir to Kubernetes pods as a native sidecar. One plan of changes serves
// both ways in: Manifest writes it into a file's text, and Webhook answers with it as a JSON Patch.
package inject

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

const (
	annotationPrefix = "weir/"
	maxListItems     = 16
	// No name or image is longer. A variable's name is copied into every container.
	maxValueBytes = 512
)

// Options say what the sidecar gets. A pod's annotations outrank them.
type Options struct {
	Image, ConfigMap                  string
	Secrets, EnvSecrets, BootstrapEnv []string
}

// sidecar is Options, and what only annotations can set.
type sidecar struct {
	Options
	Containers                 []string
	StateVolume                string
	Port, AdminPort            int
	CPURequest, CPULimit       string
	MemoryRequest, MemoryLimit string
	PodRunsAsRoot              bool
}

// form is what a value must look like.
type form struct {
	pattern *regexp.Regexp
	name    string
}

var (
	imageForm    = form{regexp.MustCompile(`^[a-zA-Z0-9\[][\w.:/@\[\]-]*$`), "an image, such as registry.example/weir:1.0.0"}
	objectForm   = form{regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$`), "a name of lower-case letters, digits, dots and hyphens"}
	variableForm = form{regexp.MustCompile(`^[a-zA-Z_][\w.-]*$`), "a variable's name, such as KAFKA_BOOTSTRAP_SERVERS"}
	cpuForm      = form{regexp.MustCompile(`^(\d+m|\d*\.?\d+)$`), "an amount of CPU, such as 250m or 2"}
	memoryForm   = form{regexp.MustCompile(`^\d*\.?\d+[MG]i?$`), "an amount of memory, such as 512Mi or 1Gi"}
)

func (f form) check(values ...string) error {
	for _, value := range values {
		if len(value) > maxValueBytes || !f.pattern.MatchString(value) {
			return fmt.Errorf("%.100q is not %s", value, f.name)
		}
	}
	return nil
}

func (f form) one(into *string) func(string) error {
	return func(text string) error {
		*into = text
		return f.check(text)
	}
}

func (f form) list(into *[]string) func(string) error {
	return func(text string) error {
		*into = nil
		for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			if !slices.Contains(*into, item) {
				*into = append(*into, item)
			}
			if len(*into) > maxListItems {
				return fmt.Errorf("more than %d names; give fewer", maxListItems)
			}
		}
		return f.check(*into...)
	}
}

func port(into *int) func(string) error {
	return func(text string) (err error) {
		// The sidecar is not root, and brokers' ports follow the bootstrap port.
		if *into, err = strconv.Atoi(text); err != nil || *into < 1024 || *into > 65000 {
			return fmt.Errorf("%.100q is not a port from 1024 to 65000", text)
		}
		return nil
	}
}

// setters are by the annotation's name, less the prefix.
func (s *sidecar) setters() map[string]func(string) error {
	return map[string]func(string) error{
		"inject":         form{regexp.MustCompile(`^true$`), `"true" or "false"`}.one(new(string)),
		"image":          imageForm.one(&s.Image),
		"config-map":     objectForm.one(&s.ConfigMap),
		"secrets":        objectForm.list(&s.Secrets),
		"env-secrets":    objectForm.list(&s.EnvSecrets),
		"bootstrap-env":  variableForm.list(&s.BootstrapEnv),
		"containers":     objectForm.list(&s.Containers),
		"state-volume":   objectForm.one(&s.StateVolume),
		"port":           port(&s.Port),
		"admin-port":     port(&s.AdminPort),
		"cpu-request":    cpuForm.one(&s.CPURequest),
		"cpu-limit":      cpuForm.one(&s.CPULimit),
		"memory-request": memoryForm.one(&s.MemoryRequest),
		"memory-limit":   memoryForm.one(&s.MemoryLimit),
	}
}

// Check names the flag whose value is wrong.
func (o Options) Check() error {
	_, err := o.withDefaults()
	return err
}

func (o Options) withDefaults() (*sidecar, error) {
	// With less memory, a consumer's default fetch of 50 MiB would not fit in weir's budget.
	s := &sidecar{Port: 19092, AdminPort: 19080, CPURequest: "50m", MemoryRequest: "64Mi", MemoryLimit: "512Mi"}
	setters := s.setters()
	for _, flag := range [][2]string{
		{"image", o.Image},
		{"config-map", o.ConfigMap},
		{"secrets", strings.Join(o.Secrets, ",")},
		{"env-secrets", strings.Join(o.EnvSecrets, ",")},
		{"bootstrap-env", strings.Join(o.BootstrapEnv, ",")},
	} {
		if name, value := flag[0], flag[1]; value != "" || name == "image" {
			if err := setters[name](value); err != nil {
				return nil, fmt.Errorf("--%s: %w", name, err)
			}
		}
	}
	return s, nil
}

// sidecarFor refuses an annotation that it does not know: a slip would leave a pod unchecked.
func (o Options) sidecarFor(annotations map[string]string) (*sidecar, error) {
	s, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	setters := s.setters()
	for _, name := range slices.Sorted(maps.Keys(annotations)) {
		set, known := setters[name]
		if !known {
			name = name[:min(len(name), maxValueBytes)] // comparing takes time in step with the length
			nearest := slices.MinFunc(slices.Sorted(maps.Keys(setters)), func(a, b string) int {
				return cmp.Compare(levenshtein.ComputeDistance(name, a), levenshtein.ComputeDistance(name, b))
			})
			return nil, fmt.Errorf("unknown annotation %q; the nearest is %q", annotationPrefix+name, annotationPrefix+nearest)
		}
		if err := set(strings.TrimSpace(annotations[name])); err != nil {
			return nil, fmt.Errorf("annotation %s%s: %w", annotationPrefix, name, err)
		}
	}
	if s.ConfigMap == "" {
		return nil, fmt.Errorf("no policy; name the ConfigMap that holds weir.yaml in the annotation %sconfig-map, or with --config-map", annotationPrefix)
	}
	return s, nil
}

// annotationsOf returns an object's annotations for weir, less the prefix.
func annotationsOf(object place) map[string]string {
	ours := map[string]string{}
	for _, e := range entries(object.at("metadata", "annotations").node) {
		if name, is := strings.CutPrefix(e.key.Value, annotationPrefix); is {
			ours[name] = unalias(e.value).Value
		}
	}
	return ours
}

func optsOut(annotations map[string]string) bool { return annotations["inject"] == "false" }
