//go:build interop

package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"weir/internal/kafkabed"
)

// Services get loopback addresses, so that the API server can call a webhook with no network between.
const serviceRange = "127.77.0.0/24"

const kubeconfigText = `{apiVersion: v1, kind: Config, current-context: test,
clusters: [{name: test, cluster: {server: "https://127.0.0.1:%d", certificate-authority: %q}}],
users: [{name: test, user: {token: test}}],
contexts: [{name: test, context: {cluster: test, user: test, namespace: %q}}]}`

var (
	controlPlane []*kafkabed.Process
	apiPort      = sync.OnceValues(startControlPlane)
)

func startControlPlane() (int, error) {
	port, err := kafkabed.Ports(3)
	if err != nil {
		return 0, err
	}
	cert, key, err := writeCertificate(workDir, "127.0.0.1")
	admin, adminErr := shellFor(shell{dir: workDir}, port, "default")
	tokens := filepath.Join(workDir, "tokens")
	if err := errors.Join(err, adminErr, os.WriteFile(tokens, []byte("test,test,1,system:masters\n"), 0o600)); err != nil {
		return 0, err
	}
	etcd := fmt.Sprint("http://127.0.0.1:", port+1)
	if err := startComponent("etcd", "--data-dir="+filepath.Join(workDir, "etcd-data"), "--unsafe-no-fsync",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, fmt.Sprint("--listen-peer-urls=http://127.0.0.1:", port+2)); err != nil {
		return 0, err
	}
	if err := startComponent("kube-apiserver", "--etcd-servers="+etcd, fmt.Sprint("--secure-port=", port),
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--tls-cert-file="+cert, "--tls-private-key-file="+key, "--token-auth-file="+tokens,
		"--service-account-key-file="+cert, "--service-account-signing-key-file="+key, "--service-account-issuer=test",
		"--service-cluster-ip-range="+serviceRange); err != nil {
		return 0, err
	}
	if err := controlPlane[1].Await(context.Background(), func(ctx context.Context) error {
		return probe(ctx, fmt.Sprintf("https://127.0.0.1:%d/readyz", port), "test")
	}); err != nil {
		return 0, err
	}
	return port, startComponent("kube-controller-manager", "--kubeconfig="+strings.TrimPrefix(admin.env[0], "KUBECONFIG="),
		"--controllers=deployment,replicaset,serviceaccount", "--leader-elect=false", "--secure-port=0")
}

func startComponent(name string, args ...string) error {
	log, err := os.Create(filepath.Join(workDir, name+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(name, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{}, log, log
	process, err := kafkabed.Start(cmd)
	if err == nil {
		controlPlane = append(controlPlane, process)
	}
	return err
}

func stopControlPlane() {
	for _, process := range slices.Backward(controlPlane) {
		_ = process.Stop(syscall.SIGKILL) // which it reports
	}
}

func shellFor(s shell, port int, namespace string) (shell, error) {
	file := filepath.Join(workDir, namespace+".kubeconfig")
	s.env = []string{"KUBECONFIG=" + file}
	return s, os.WriteFile(file, fmt.Appendf(nil, kubeconfigText, port, filepath.Join(workDir, "tls.crt"), namespace), 0o600)
}

// inNamespace makes a namespace that enforces a Pod Security level, and a shell whose kubectl and helm use it.
func inNamespace(t *testing.T, name, level string) shell {
	t.Helper()
	port, err := apiPort()
	must(t, err)
	s, err := shellFor(newShell(t), port, name)
	must(t, err)
	s.run(t, fmt.Sprintf("kubectl create namespace %s && kubectl label namespace %[1]s pod-security.kubernetes.io/{enforce,warn}=%s", name, level))
	eventually(t, func() error {
		_, err := s.try("kubectl get serviceaccount default")
		return err
	})
	return s
}

// get reads what kubectl prints as JSON.
func get[T any](t *testing.T, s shell, arguments string) (object T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(s.run(t, "kubectl "+arguments+" -o json")), &object))
	return object
}
