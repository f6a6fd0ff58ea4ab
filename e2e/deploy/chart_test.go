//go:build interop

package deploy

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// The operators' own schemas are not checked: these take any fields.
const definition = `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]s.%[1]s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]s}, versions: [{name: v1, served: true,
  storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`

const render = "helm template weir deploy/helm/weir "

func TestTheAPIServerAcceptsEachExampleUnderRestricted(t *testing.T) {
	t.Parallel()
	s := inNamespace(t, "examples", "restricted")
	var definitions string
	for kind, group := range map[string]string{
		"ServiceMonitor": "monitoring.coreos.com", "PodMonitor": "monitoring.coreos.com", "PrometheusRule": "monitoring.coreos.com",
		"Issuer": "cert-manager.io", "Certificate": "cert-manager.io",
	} {
		definitions += fmt.Sprintf(definition, group, kind, strings.ToLower(kind)+"s")
	}
	s.write(t, "definitions.yaml", definitions)
	s.run(t, "kubectl create -f definitions.yaml && kubectl wait --for condition=established --timeout 3m -f definitions.yaml")

	const dryRun = " | kubectl create --dry-run=server --warnings-as-errors -o name -f -"
	examples, err := filepath.Glob(filepath.Join(projectRoot, "deploy/helm/weir/ci/*"))
	must(t, err)
	var accepted string
	for _, example := range examples {
		accepted += s.run(t, "helm lint --strict deploy/helm/weir -f "+example+" && "+render+"-f "+example+dryRun)
	}
	for kind := range strings.FieldsSeq(`deployment poddisruptionbudget horizontalpodautoscaler networkpolicy
		mutatingwebhookconfiguration certificate servicemonitor podmonitor prometheusrule configmap/weir-dashboard`) {
		if !strings.Contains(accepted, kind) {
			t.Errorf("no example has a %s", kind)
		}
	}
	s.fails(t, render+minimal+"--set podSecurityContext.runAsNonRoot=false"+dryRun, `violate PodSecurity "restricted`)
}

const minimal = "-f deploy/helm/weir/ci/minimal-values.yaml "

func TestTheChartRefusesWhatCouldNotWork(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	for setting, want := range map[string]string{
		"image.repository=":                                    "published nowhere",
		"gateway.replica=2":                                    "'replica' not allowed",
		"gateway.config.upstream=null":                         "set gateway.config.upstream.bootstrap",
		"gateway.config.listen=null":                           "set gateway.config.listen.broker_count",
		"gateway.config.listen.address=127.0.0.1:9092":         "cannot reach 127.0.0.1:9092",
		"gateway.config.listen.address=:19078":                 "ports overlap",
		"gateway.config.drain.delay=1s":                        "remove admin and drain",
		"gateway.service.type=LoadBalancer":                    "set gateway.config.listen.advertise",
		"injector.enabled=true,injector.tls.secretName=theirs": "both secretName and caBundle",
	} {
		s.fails(t, render+minimal+"--set "+setting, want)
	}
}

func TestOnlyWhatWeirCannotReloadReplacesThePods(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	checksum := func(setting string) string { return s.run(t, render+minimal+setting+" | grep checksum/config") }
	before := checksum("")
	for setting, replaces := range map[string]bool{
		"topics[0].match=a": false, "mode=observe": false,
		"limits.depth=9": true, "listen.broker_count=4": true, "upstream.bootstrap=other.example:9092": true,
	} {
		if (checksum("--set 'gateway.config."+setting+"'") != before) != replaces {
			t.Errorf("%s: replaces the pods: %t", setting, !replaces)
		}
	}
}

func TestTheInjectorCanBeClosedToAllButTheAPIServers(t *testing.T) {
	t.Parallel()
	got := newShell(t).run(t, render+"-f deploy/helm/weir/ci/production-values.yaml --show-only templates/injector.yaml")
	if want := "- ports: [{port: 9443}] from: - ipBlock: cidr: 10.255.0.0/28"; !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
		t.Errorf("got %s", got)
	}
}
