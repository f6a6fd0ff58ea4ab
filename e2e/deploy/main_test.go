//go:build interop

// Package deploy tests what deploy/ ships, against a real Kubernetes control plane. That has no
// node: node_test.go runs weir's containers as processes. Run it with `make interop`.
package deploy

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"weir/internal/kafkabed"
)

var (
	// workDir holds the weir binary, and the control plane's files.
	workDir     string
	projectRoot string
)

func TestMain(m *testing.M) {
	var err error
	if workDir, err = os.MkdirTemp("", "weir-deploy-"); err != nil {
		panic(err)
	}
	if projectRoot, err = filepath.Abs("../.."); err != nil {
		panic(err)
	}
	os.Setenv("PATH", workDir+":"+kafkabed.Tool("WEIR_KUBERNETES")+":"+os.Getenv("PATH"))
	// No test may reach a cluster of the user's own.
	os.Setenv("KUBECONFIG", os.DevNull)
	os.Setenv("KUBECACHEDIR", filepath.Join(workDir, "kube-cache"))
	if err := buildAsTheDockerfileDoes(); err != nil {
		panic(err)
	}
	status := m.Run()
	stopControlPlane()
	if status == 0 {
		os.RemoveAll(workDir)
	} else {
		fmt.Println("The control plane's logs are in", workDir)
	}
	os.Exit(status)
}

// shell runs scripts in one folder, with more variables.
type shell struct {
	dir string
	env []string
}

// try returns standard output. An error holds standard error.
func (s shell) try(script string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, append(os.Environ(), s.env...), &stdout, &stderr
	if err := kafkabed.Run(cmd); err != nil {
		return stdout.String(), fmt.Errorf("%w: %s%s\nfrom: %s", err, &stderr, &stdout, script)
	}
	return strings.TrimSpace(stdout.String()), nil
}

func (s shell) run(t *testing.T, script string) string {
	t.Helper()
	output, err := s.try(script)
	must(t, err)
	return output
}

func (s shell) fails(t *testing.T, script, want string) {
	t.Helper()
	if _, err := s.try(script); err == nil || !strings.Contains(strings.Split(err.Error(), "\nfrom: ")[0], want) {
		t.Errorf("%s: got %v, want an error with %q", script, err, want)
	}
}

func (s shell) write(t *testing.T, file, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(s.dir, file), []byte(content), 0o600))
}

// newShell starts in an empty folder, in which deploy/ is the project's.
func newShell(t *testing.T) shell {
	s := shell{dir: t.TempDir()}
	must(t, os.Symlink(filepath.Join(projectRoot, "deploy"), filepath.Join(s.dir, "deploy")))
	return s
}

func projectFile(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(projectRoot, file))
	must(t, err)
	return string(content)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, condition func() error) {
	t.Helper()
	must(t, kafkabed.Await(t.Context(), func(context.Context) error { return condition() }))
}
