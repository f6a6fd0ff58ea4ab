package inject

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

var update = flag.Bool("update", false, "rewrite the .golden files")

var testOptions = Options{Image: "registry.example/weir:1", ConfigMap: "policy", BootstrapEnv: []string{"BROKERS"}}

// The tests read results with the library's own decoder, not with the code under test.
type (
	testPod struct {
		Spec struct {
			InitContainers []testContainer `yaml:"initContainers"`
			Containers     []testContainer
			Volumes        []struct{ Name string }
		}
	}
	testContainer struct {
		Name, Image     string
		RestartPolicy   string `yaml:"restartPolicy"`
		Env             []struct{ Name, Value string }
		EnvFrom         []yaml.Node `yaml:"envFrom"`
		SecurityContext struct {
			RunAsUser int `yaml:"runAsUser"`
		} `yaml:"securityContext"`
	}
)

// summary reads like: weir | app BROKERS=127.0.0.1:19092 | weir-config.
func summary(t testing.TB, text string) string {
	t.Helper()
	var pod testPod
	must(t, yaml.Unmarshal([]byte(text), &pod))
	var words []string
	for _, containers := range [][]testContainer{pod.Spec.InitContainers, pod.Spec.Containers} {
		for _, container := range containers {
			words = append(words, container.Name)
			for _, variable := range container.Env {
				words = append(words, variable.Name+"="+strings.Replace(variable.Value, "127.0.0.1:19092", "weir", 1))
			}
		}
		words = append(words, "|")
	}
	for _, volume := range pod.Spec.Volumes {
		words = append(words, volume.Name)
	}
	return strings.Join(words, " ")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// injected also checks that a second run changes nothing.
func injected(t testing.TB, text string, options Options) string {
	t.Helper()
	once, err := Manifest(strings.NewReader(text), options)
	must(t, err)
	twice, err := Manifest(strings.NewReader(once.Text), options)
	must(t, err)
	if twice.Text != once.Text {
		t.Fatalf("a second run changed\n%s\ninto\n%s", once.Text, twice.Text)
	}
	return once.Text
}

func read(t testing.TB, file string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", file))
	must(t, err)
	return string(content)
}

var samples = []string{"commented.yaml", "cronjob.yaml", "list.json"}

func TestSamplesKeepTheirText(t *testing.T) {
	for _, file := range samples {
		text := read(t, file)
		if *update {
			must(t, os.WriteFile(filepath.Join("testdata", file+".golden"), []byte(injected(t, text, testOptions)), 0o644))
		}
		golden := read(t, file+".golden")
		for name, saved := range map[string]func(string) string{
			"plain":       func(s string) string { return s },
			"CRLF":        strings.NewReplacer("\n", "\r\n").Replace,
			"BOM":         func(s string) string { return byteOrderMark + s },
			"no last end": func(s string) string { return strings.TrimSuffix(s, "\n") },
		} {
			if got := injected(t, saved(text), testOptions); got != saved(golden) {
				t.Errorf("%s, %s: got\n%s", file, name, got)
			}
		}
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		if got := injected(t, wide, testOptions); got != golden {
			t.Errorf("%s, UTF-16: got\n%s", file, got)
		}
	}
	if !json.Valid([]byte(read(t, "list.json.golden"))) {
		t.Error("JSON did not stay JSON")
	}
}

func TestEveryWorkloadKind(t *testing.T) {
	const pod = `{"spec":{"containers":[{"name":"app"}]}}`
	for _, c := range []struct{ apiVersion, kind, body string }{
		{"v1", "PodTemplate", `"template":%s`},
		{"v1", "ReplicationController", `"spec":{"template":%s}`},
		{"apps/v1", "Deployment", `"spec":{"template":%s}`},
		{"apps/v1", "ReplicaSet", `"spec":{"template":%s}`},
		{"apps/v1", "StatefulSet", `"spec":{"template":%s}`},
		{"apps/v1", "DaemonSet", `"spec":{"template":%s}`},
		{"batch/v1", "Job", `"spec":{"template":%s}`},
		{"batch/v1", "CronJob", `"spec":{"jobTemplate":{"spec":{"template":%s}}}`},
		{"v1", "PodList", `"items":[%s]`},
		{"apps/v1", "DeploymentList", `"items":[{"spec":{"template":%s}}]`},
	} {
		const head = `{"kind":"Pod",`
		want := "{" + strings.TrimPrefix(injected(t, head+pod[1:], testOptions), head)
		// Twice over, as jq prints objects.
		form := strings.Repeat(fmt.Sprintf(`{"apiVersion":%q,"kind":%q,%s}`, c.apiVersion, c.kind, c.body), 2)
		if got := injected(t, fmt.Sprintf(form, pod, pod), testOptions); got != fmt.Sprintf(form, want, want) || want == pod {
			t.Errorf("%s: got %s", c.kind, got)
		}
	}
}

const podHead = "apiVersion: v1\nkind: Pod\n"

func annotated(annotations, spec string) string {
	return podHead + "metadata: {name: p, annotations: {" + annotations + "}}\nspec: {" + spec + "}\n"
}

const oneApp = "containers: [{name: app}]"

var shapes = map[string]struct{ text, want string }{
	"one key":              {podHead + "spec:\n  containers:\n  - name: app\n", "weir | app BROKERS=weir | weir-config"},
	"text at the end":      {podHead + "spec:\n  containers:\n  - name: app\n    workingDir: |\n      # a", "weir | app BROKERS=weir | weir-config"},
	"kept blank lines":     {podHead + "spec:\n  containers:\n  - name: app\n    workingDir: |+\n      # a\n\n\n  # b\n  hostname: x\n", "weir | app BROKERS=weir | weir-config"},
	"flow over lines":      {podHead + "spec: {\n  containers: [ # a\n    {name: é, env: [\n      {name: A, value: b}, ]}],\n  volumes: [ # none\n  ] }", "weir | é BROKERS=weir A=b | weir-config"},
	"folded value":         {podHead + "spec:\n  containers:\n  - name: app\n    env:\n    - name: BROKERS\n      value: >- # two\n        a:1,\n        b:2\n    - name: B\n      value: c\n", "weir | app BROKERS=weir B=c | weir-config"},
	"empty value":          {podHead + "spec:\n  containers:\n  - name: app\n    env:\n    - name: BROKERS\n      value: # none\n    - name: BROKERS\n", "weir | app BROKERS=weir BROKERS=weir | weir-config"},
	"shared by all":        {podHead + "spec:\n  containers:\n  - name: a\n    env: &env\n    - {name: A, value: b}\n  - name: b\n    env: *env\n", "weir | a BROKERS=weir A=b b BROKERS=weir A=b | weir-config"},
	"merged":               {podHead + "spec:\n  containers:\n  - &a\n    name: a\n    env: [{name: BROKERS, value: x}]\n  - <<: *a\n    name: b\n", "weir | a BROKERS=weir b BROKERS=weir | weir-config"},
	"aliased value":        {podHead + "x: &k kafka\nspec: {containers: [{name: a, env: [{name: BROKERS, value: *k}]}]}", "weir | a BROKERS=weir | weir-config"},
	"repeated label":       {podHead + "metadata:\n  labels: {a: b, a: b}\nspec: {" + oneApp + "}", "weir | app BROKERS=weir | weir-config"},
	"chosen containers":    {annotated("weir/containers: b, weir/bootstrap-env: 'X, Y', weir/port: '9092'", "initContainers: [{name: i}], containers: [{name: a}, {name: b}]"), "weir i | a b X=127.0.0.1:9092 Y=127.0.0.1:9092 | weir-config"},
	"opted out":            {annotated(`weir/inject: "false"`, oneApp), "| app |"},
	"another group's kind": {"apiVersion: example.com/v1\nkind: Pod\nspec: {" + oneApp + "}", "| app |"},
}

func TestShapesOfYAML(t *testing.T) {
	for name, c := range shapes {
		t.Run(name, func(t *testing.T) {
			if text := injected(t, c.text, testOptions); summary(t, text) != c.want {
				t.Errorf("got %s from\n%s", summary(t, text), text)
			}
		})
	}
}

func TestASecondRunUpdatesOnlyWhatChanged(t *testing.T) {
	for _, file := range samples {
		text, newer := read(t, file+".golden"), testOptions
		newer.Image = "registry.example/weir:2"
		if got := injected(t, text, newer); got != strings.ReplaceAll(text, testOptions.Image, newer.Image) {
			t.Errorf("%s: got\n%s", file, got)
		}
	}
}

func TestASecondRunDropsSecretsAndKeepsEdits(t *testing.T) {
	first := testOptions
	first.Secrets, first.EnvSecrets = []string{"a", "b", "c"}, []string{"d"}
	second := testOptions
	second.Secrets = []string{"c"}
	for _, pod := range []string{podHead + "spec:\n  containers:\n  - name: app\n  volumes:\n  - name: own\n", annotated("", oneApp+", volumes: [{name: own}]")} {
		text := strings.NewReplacer(
			"- name: weir\n", "- name: before\n  - name: weir\n    env: [{name: OTEL, value: mine}]\n",
			`{"name":"weir",`, `{name: before}, {"name":"weir", env: [{name: OTEL, value: mine}],`,
		).Replace(injected(t, pod, first))
		text = injected(t, text, second)
		if got := summary(t, text); got != "before weir OTEL=mine | app BROKERS=weir | weir-config weir-secret-0 own" || strings.Contains(text, "secretRef") {
			t.Errorf("got %s from\n%s", got, text)
		}
	}
}

func TestTheSidecarIsNativeAndNeverRoot(t *testing.T) {
	for context, want := range map[string]int{"{runAsUser: 0}": 65532, "{runAsUser: 1000}": 0, "{}": 0} {
		var pod testPod
		must(t, yaml.Unmarshal([]byte(injected(t, annotated("", oneApp+", securityContext: "+context), testOptions)), &pod))
		if got := pod.Spec.InitContainers[0]; got.RestartPolicy != "Always" || got.SecurityContext.RunAsUser != want {
			t.Errorf("%s: got %+v", context, got)
		}
	}
}

var refusals = map[string]string{
	annotated("weir/configmap: a", oneApp):                     `line 1: "Pod/p": unknown annotation "weir/configmap"; the nearest is "weir/config-map"`,
	annotated("weir/inject: maybe", oneApp):                    `weir/inject: "maybe" is not "true" or "false"`,
	annotated(`weir/secrets: "../a"`, oneApp):                  `weir/secrets: "../a" is not a name`,
	annotated(`weir/image: "a\"\nb: c"`, oneApp):               `is not an image`,
	annotated("weir/memory-limit: 512m", oneApp):               `is not an amount of memory`,
	annotated("weir/port: '80'", oneApp):                       `is not a port from 1024`,
	annotated("weir/port: '19080'", oneApp):                    `are both 19080`,
	annotated("weir/containers: ap", oneApp):                   `no container "ap"`,
	annotated("weir/state-volume: a", oneApp):                  `no volume "a"`,
	annotated("", oneApp+", hostNetwork: true"):                `hostNetwork`,
	annotated("", oneApp+", os: {name: windows}"):              `for Linux`,
	annotated("", oneApp+", volumes: [{name: weir-secret-0}]"): `rename`,
	annotated("", oneApp+", initContainers: [{name: weir}]"):   `rename`,
	annotated("", "containers: [{name: weir}]"):                `rename`,
	annotated("", ""): `no containers`,
	annotated("", "containers: [{name: a, env: {A: b}}]"):                                                      `spec.containers.0.env must be a list`,
	annotated("", "containers: [{name: a, ports: [{containerPort: 19080}]}]"):                                  `weir/admin-port`,
	annotated("weir/containers: a", "containers: [{name: a, env: &e [{name: A}]}, {name: b, env: *e}]"):        `line 1: the sidecar cannot be added without changing something else`,
	"a: b\n---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: d, annotations: {weir/config-map: a}}": `line 3: "Deployment/d": weir/ annotations belong to the pod`,
	"kind: Pod\n  {{ .Values.a }}: b":                                                                          `neither YAML nor JSON: line 2`,
}

func TestRefusals(t *testing.T) {
	refused := func(text, want string) {
		if _, err := Manifest(strings.NewReader(text), testOptions); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s: got %v, want %s", text, err, want)
		}
	}
	for text, want := range refusals {
		refused(text, want)
	}
	refused(annotated("weir/secrets: a b c d e f g h i j k l m n o p q", oneApp), "more than 16 names")
	refused(strings.Repeat("#", maxManifestBytes+1), "larger than 32 MiB")
}

func TestAliasesThatMultiplyCostLittle(t *testing.T) {
	text := annotated("", oneApp) + "a0: &a0 [*a0]\n"
	for i := range 60 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	if got := injected(t, text, testOptions); !strings.Contains(got, configVolume) {
		t.Errorf("got %s", got)
	}
}

func FuzzManifest(f *testing.F) {
	for _, file := range samples {
		f.Add(read(f, file))
		f.Add(read(f, file+".golden"))
	}
	for _, c := range shapes {
		f.Add(c.text)
	}
	for text := range refusals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Manifest(strings.NewReader(text), testOptions); err == nil {
			injected(t, text, testOptions)
		}
	})
}

func BenchmarkManifest(b *testing.B) {
	const item = `{"kind":"Pod","spec":{"containers":[{"name":"app","image":"a"}]}},`
	for _, pods := range []int{1, 100, 10_000} {
		for format, text := range map[string]string{
			"documents": strings.Repeat(read(b, "commented.yaml"), pods),
			"one line":  `{"kind":"List","items":[` + strings.Repeat(item, pods) + `{}]}`,
		} {
			b.Run(fmt.Sprint(format, "/", pods), func(b *testing.B) {
				for b.Loop() {
					_, err := Manifest(strings.NewReader(text), testOptions)
					must(b, err)
				}
			})
		}
	}
}
