//go:build interop

package deploy

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheGatewayGuide(t *testing.T) {
	t.Parallel()
	s, g := inNamespace(t, "weir", "restricted"), openGuide(t, "docs/gateway.md")
	// e2e/balancer_test.go runs that section, with real Kafka.
	g.sections = slices.DeleteFunc(g.sections, func(section string) bool { return strings.HasPrefix(section, "Behind HAProxy\n") })
	cluster := startUpstream(t, 3, nil)
	t.Run("inside the cluster", func(t *testing.T) {
		g.follow(t, "Change the policy", s, cluster.local)
		_, found := runBehind(t, s, "weir")
		cluster.isGuardedAt(t, "weir.weir.svc:19092", through(found, "weir.weir.svc", nil))
	})
	t.Run("from outside", func(t *testing.T) {
		secured := certify(t, s.dir, "gateway.example", "*.gateway.example")
		g.follow(t, "Serve clients outside Kubernetes", s, cluster.local)
		_, found := runBehind(t, s, "weir")
		cluster.isGuardedAt(t, "gateway.example:9093", through(found, "gateway.example", secured))
	})
}

func TestTheProductionExampleStartsAWorkingWeir(t *testing.T) {
	t.Parallel()
	s := inNamespace(t, "production", "restricted")
	secured := certify(t, s.dir, "gateway.example", "*.gateway.example", "127.0.0.1")
	cluster := startUpstream(t, 3, secured)
	s.write(t, "values.yaml", cluster.local.Replace(projectFile(t, "deploy/helm/weir/ci/production-values.yaml")))
	s.run(t, `kubectl create secret tls gateway-tls --cert tls.crt --key tls.key
		kubectl create secret generic registry-password --from-literal REGISTRY_PASSWORD=`+password+`
		helm install weir deploy/helm/weir -f values.yaml --set injector.enabled=false \
			--set monitoring.serviceMonitor=false,monitoring.sidecarPodMonitor=false,monitoring.alerts=false`)
	_, found := runBehind(t, s, "weir", "SSL_CERT_FILE="+filepath.Join(s.dir, "tls.crt"))
	cluster.isGuardedAt(t, "gateway.example:9093", through(found, "gateway.example", secured))
	must(t, probe(t.Context(), "http://"+found.Spec.ClusterIP+":19080/metrics", ""))
}
