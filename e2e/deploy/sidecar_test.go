//go:build interop

package deploy

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

// The injector serves the whole cluster, so all that needs it is in this one test.
func TestTheSidecarGuide(t *testing.T) {
	t.Parallel()
	s, g := inNamespace(t, "orders", "baseline"), openGuide(t, "docs/sidecar.md")
	system, strict := inNamespace(t, "weir-system", "restricted"), inNamespace(t, "strict", "restricted")
	cluster := startUpstream(t, 3, certify(t, s.dir, "127.0.0.1"), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "orders", password))
	s.run(t, "cp tls.crt ca.crt")
	works := func(t *testing.T) {
		p := awaitPod(t, s, "orders", "app=orders")
		weir := runWeirOf(t, s, p, newAddress(), "SSL_CERT_FILE="+s.dir+"/ca.crt")
		cluster.isGuardedAt(t, weir.local.Replace(p.Spec.Containers[0].Env[0].Value))
		if conn, err := net.Dial("tcp", weir.ip+":19092"); err == nil {
			conn.Close()
			t.Error("Kafka is served at the pod's address")
		}
		if policy := p.Spec.InitContainers[0].RestartPolicy; policy != "Always" {
			t.Errorf("the sidecar's restartPolicy is %q", policy)
		}
		must(t, weir.Stop(syscall.SIGTERM))
	}

	g.follow(t, "Add weir to the manifest", s, cluster.local)
	t.Run("weir inject makes a pod that works", works)

	g.follow(t, "Or install the injector", s, cluster.local)
	t.Run("an injector that is down blocks only pods that ask for weir", func(t *testing.T) { blocksOnlyAskers(t, strict) })
	injector, _ := runBehind(t, system, "weir-injector")
	g.follow(t, "Deploy with the injector", s, cluster.local)
	t.Run("the webhook makes a pod that works", works)
	t.Run("the webhook and weir inject make the same pod", func(t *testing.T) { injectAlike(t, strict) })
	t.Run("a slip in an annotation refuses the pod", func(t *testing.T) {
		strict.fails(t, submit(t, strict, `weir/configmap: a`, "cat"), `the nearest is "weir/config-map"`)
	})
	t.Run("an upgrade keeps the certificate", func(t *testing.T) {
		before := secretData(t, system, "weir-injector")["tls.crt"]
		system.run(t, "helm upgrade weir deploy/helm/weir --reuse-values")
		if secretData(t, system, "weir-injector")["tls.crt"] != before {
			t.Error("the certificate changed")
		}
	})
	t.Run("the webhook takes up a renewed certificate", func(t *testing.T) {
		renewed := certify(t, injector.root+"/etc/weir", injector.ip)
		eventually(t, func() error {
			conn, err := tls.Dial("tcp", injector.ip+":9443", renewed)
			if err == nil {
				conn.Close()
			}
			return err
		})
	})
	must(t, injector.Stop(syscall.SIGTERM))
	g.follow(t, "Check it", s, cluster.local)
}

const restrictedPod = `apiVersion: v1
kind: Pod
metadata: {name: app, annotations: {%s}}
spec:
  automountServiceAccountToken: false
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  volumes: [{name: state, emptyDir: {}}]
  initContainers:
    - name: migrate
      image: registry.example/migrate:1
      securityContext: &restricted {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  containers:
    - name: app
      image: registry.example/app:1
      securityContext: *restricted
      env: [{name: BROKERS, valueFrom: {configMapKeyRef: {name: a, key: b}}}, {name: OTHER, value: a}]
`

const (
	everyAnnotation = `weir/inject: "true", weir/image: registry.example/weir:2, weir/config-map: "on", weir/secrets: "a, b",
		weir/env-secrets: c, weir/bootstrap-env: "BROKERS, MORE", weir/containers: "migrate, app", weir/state-volume: state,
		weir/port: "9092", weir/admin-port: "9080", weir/cpu-request: "1", weir/cpu-limit: "1", weir/memory-request: 1Gi, weir/memory-limit: 1Gi`
	injectFilter = "weir inject --image registry.example/weir:1"
)

// submit is a script that passes a pod through a filter, and prints the spec that the API server would store.
func submit(t *testing.T, s shell, annotations, filter string) string {
	s.write(t, "pod.yaml", fmt.Sprintf(restrictedPod, annotations))
	return filter + " pod.yaml | kubectl create --dry-run=server -o 'jsonpath={.spec}' -f -"
}

func blocksOnlyAskers(t *testing.T, s shell) {
	// The API server takes a moment to learn of a new webhook.
	eventually(t, func() error {
		if _, err := s.try(submit(t, s, everyAnnotation, "cat")); err == nil {
			return errors.New("a pod that asks for weir was let in without it")
		}
		return nil
	})
	s.fails(t, submit(t, s, "weir/config-map: a", "cat"), "failed calling webhook")
	for _, annotations := range []string{"", "other: a", `weir/config-map: a, weir/inject: "false"`} {
		s.run(t, submit(t, s, annotations, "cat"))
	}
	s.run(t, submit(t, s, everyAnnotation, injectFilter))
}

func injectAlike(t *testing.T, s shell) {
	byWebhook, byCommand := s.run(t, submit(t, s, everyAnnotation, "cat")), s.run(t, submit(t, s, everyAnnotation, injectFilter))
	if byWebhook != byCommand || byWebhook == s.run(t, submit(t, s, "", "cat")) {
		t.Errorf("the webhook made\n%s\nand weir inject\n%s", byWebhook, byCommand)
	}
}
