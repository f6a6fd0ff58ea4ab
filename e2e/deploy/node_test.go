//go:build interop

package deploy

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"weir/internal/kafkabed"
)

type pod struct {
	Spec struct {
		InitContainers, Containers []container
		Volumes                    []volume
	}
}

type container struct {
	Name, Image, RestartPolicy string
	Args                       []string
	Env                        []struct{ Name, Value string }
	EnvFrom                    []struct{ SecretRef struct{ Name string } }
	VolumeMounts               []struct{ Name, MountPath string }
	Ports                      []struct {
		Name          string
		ContainerPort int
	}
	StartupProbe, ReadinessProbe, LivenessProbe *httpProbe
}

type httpProbe struct {
	HTTPGet struct {
		Path, Scheme string
		Port         json.RawMessage // a number or a name
	}
}

type volume struct {
	Name      string
	ConfigMap *struct{ Name string }
	Secret    *struct{ SecretName string }
}

type service struct {
	Spec struct {
		ClusterIP string
		Selector  map[string]string
		Ports     []struct{ Port, TargetPort int }
	}
}

// With no node, a rollout stalls, and the pods of earlier revisions stay.
const newestPods = `kubectl wait deployment/%[1]s --for jsonpath={.status.observedGeneration}="$(kubectl get deployment/%[1]s -o jsonpath={.metadata.generation})" --timeout 3m >&2
kubectl get replicasets -l %[2]s --sort-by '.metadata.annotations.deployment\.kubernetes\.io/revision' -o 'jsonpath={.items[-1].metadata.labels.pod-template-hash}'`

// awaitPod waits for a pod of the Deployment's latest revision, with these labels.
func awaitPod(t *testing.T, s shell, deployment, selector string) (found pod) {
	t.Helper()
	selector += ",pod-template-hash=" + s.run(t, fmt.Sprintf(newestPods, deployment, selector))
	eventually(t, func() error {
		if pods := get[struct{ Items []pod }](t, s, "get pods -l "+selector).Items; len(pods) > 0 {
			found = pods[0]
			return nil
		}
		return errors.New("no pod with " + selector)
	})
	return found
}

// runBehind runs a pod that the Service selects, at the Service's address.
func runBehind(t *testing.T, s shell, name string, env ...string) (*running, service) {
	t.Helper()
	found := get[service](t, s, "get service "+name)
	var labels []string
	for label, value := range found.Spec.Selector {
		labels = append(labels, label+"="+value)
	}
	return runWeirOf(t, s, awaitPod(t, s, name, strings.Join(labels, ",")), found.Spec.ClusterIP, env...), found
}

// running is weir's container as a process.
type running struct {
	*kafkabed.Process
	root, ip string
	// local turns the pod's paths and addresses into this machine's.
	local *strings.Replacer
}

var lastAddress atomic.Int32

func newAddress() string { return fmt.Sprint("127.77.1.", lastAddress.Add(1)) }

func newRunning(t *testing.T, ip string) *running {
	root := t.TempDir()
	return &running{root: root, ip: ip, local: strings.NewReplacer(
		"/etc/weir", root+"/etc/weir", "/var/lib/weir", root+"/var/lib/weir", "/var/log/weir", root+"/var/log/weir",
		"0.0.0.0:", ip+":", "127.0.0.1:19092", newAddress()+":19092")}
}

// runWeirOf does a kubelet's work: it mounts the volumes, sets the variables, and waits for every probe to pass.
func runWeirOf(t *testing.T, s shell, p pod, ip string, env ...string) *running {
	t.Helper()
	all := slices.Concat(p.Spec.InitContainers, p.Spec.Containers)
	c := all[slices.IndexFunc(all, func(c container) bool { return c.Name == "weir" })]
	r := newRunning(t, ip)
	for _, mount := range c.VolumeMounts {
		v := p.Spec.Volumes[slices.IndexFunc(p.Spec.Volumes, func(v volume) bool { return v.Name == mount.Name })]
		r.mount(t, mount.MountPath, filesOf(t, s, v))
	}
	for _, from := range c.EnvFrom {
		for name, value := range secretData(t, s, from.SecretRef.Name) {
			env = append(env, name+"="+value)
		}
	}
	for _, variable := range c.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	var probes []string
	for _, probe := range []*httpProbe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
		if probe != nil {
			probes = append(probes, c.url(probe, ip))
		}
	}
	r.start(t, c.Args, env, probes...)
	return r
}

func (c container) url(probe *httpProbe, ip string) string {
	port := string(probe.HTTPGet.Port)
	for _, named := range c.Ports {
		if `"`+named.Name+`"` == port {
			port = fmt.Sprint(named.ContainerPort)
		}
	}
	return strings.ToLower(probe.HTTPGet.Scheme) + "://" + ip + ":" + port + probe.HTTPGet.Path
}

func filesOf(t *testing.T, s shell, v volume) map[string]string {
	switch {
	case v.ConfigMap != nil:
		return get[struct{ Data map[string]string }](t, s, "get configmap "+v.ConfigMap.Name).Data
	case v.Secret != nil:
		return secretData(t, s, v.Secret.SecretName)
	}
	return nil
}

func secretData(t *testing.T, s shell, name string) map[string]string {
	data := map[string]string{}
	for key, value := range get[struct{ Data map[string][]byte }](t, s, "get secret "+name).Data {
		data[key] = string(value)
	}
	return data
}

func (r *running) mount(t *testing.T, path string, files map[string]string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Join(r.root, path), 0o700))
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(r.root, path, name), []byte(r.local.Replace(content)), 0o600))
	}
}

func (r *running) start(t *testing.T, args, env []string, probes ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(r.root, "log"))
	must(t, err)
	defer log.Close()
	cmd := exec.Command("weir")
	for _, arg := range args {
		cmd.Args = append(cmd.Args, r.local.Replace(arg))
	}
	cmd.Env, cmd.Stdout, cmd.Stderr = append([]string{}, env...), log, log
	r.Process, err = kafkabed.Start(cmd)
	must(t, err)
	t.Cleanup(func() {
		_ = r.Stop(syscall.SIGKILL) // so as not to wait for drain.delay
		if t.Failed() {
			text, _ := os.ReadFile(log.Name())
			t.Logf("%s:\n%s", cmd.Args, text)
		}
	})
	for _, url := range probes {
		must(t, r.Await(t.Context(), func(ctx context.Context) error { return probe(ctx, url, "") }))
	}
}

// Like a kubelet's, it verifies no certificate.
var prober = http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}

func probe(ctx context.Context, url, token string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := prober.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(url + ": " + response.Status)
	}
	return nil
}
