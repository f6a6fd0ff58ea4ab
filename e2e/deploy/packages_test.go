//go:build interop

package deploy

import (
	"debug/elf"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const version = "1.2.3-test"

// buildAsTheDockerfileDoes makes the binary that every test here runs.
func buildAsTheDockerfileDoes() error {
	dockerfile, err := os.ReadFile(filepath.Join(projectRoot, "Dockerfile"))
	if err != nil {
		return err
	}
	command := regexp.MustCompile(`(?m)^RUN (.* go build .* -o )weir( .*)$`).FindSubmatch(dockerfile)
	if command == nil {
		return errors.New("the Dockerfile has no go build")
	}
	build := shell{projectRoot, []string{"TARGETOS=" + runtime.GOOS, "TARGETARCH=" + runtime.GOARCH, "VERSION=" + version}}
	_, err = build.try(string(command[1]) + filepath.Join(workDir, "weir") + string(command[2]))
	return err
}

func TestTheImagesBinaryIsStaticAndKnowsItsVersion(t *testing.T) {
	t.Parallel()
	binary, err := elf.Open(filepath.Join(workDir, "weir"))
	must(t, err)
	defer binary.Close()
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("it needs a dynamic linker, and the image has none")
	}
	if got := newShell(t).run(t, "weir version"); !strings.HasPrefix(got, "weir "+version+" ") {
		t.Errorf("got %s", got)
	}
}

func TestTheBuildContextHoldsTheBinarysFilesAndNoneOfKubernetes(t *testing.T) {
	t.Parallel()
	files := shell{dir: projectRoot}.run(t, `go list -deps -f '{{range .GoFiles}}{{$.ImportPath}}/{{.}} {{end}}{{range .EmbedFiles}}{{$.ImportPath}}/{{.}} {{end}}' ./cmd/weir`)
	patterns := strings.NewReplacer(".", `\.`, "**/", "(.*/)?", "*", "[^/]*", "\n", "|").Replace(strings.TrimSpace(projectFile(t, ".dockerignore")))
	unwanted := regexp.MustCompile(`^weir/(` + patterns + `)(/|$)|^(sigs\.)?k8s\.io/`)
	if !unwanted.MatchString("weir/config/testdata/a") || !strings.Contains(files, "weir/deploy/inject/sidecar.yaml.tmpl") {
		t.Fatalf("this test would find nothing: %s", unwanted)
	}
	for file := range strings.FieldsSeq(files) {
		if unwanted.MatchString(file) {
			t.Errorf("the binary needs %s", file)
		}
	}
}

func TestMakeDistPacksTheHostsArchive(t *testing.T) {
	t.Parallel()
	s, name := newShell(t), "weir_"+version+"_"+runtime.GOOS+"_"+runtime.GOARCH
	s.run(t, `make -s -C "`+projectRoot+`" dist VERSION=v`+version+` TARGETS=`+runtime.GOOS+"/"+runtime.GOARCH+` DIST="$PWD" TRIMPATH=false`)
	got := s.run(t, "sha256sum --check weir_"+version+"_checksums.txt && tar -xzf "+name+".tar.gz && cd "+name+
		" && ./weir version && ls deploy/systemd/weir.service deploy/helm/weir/Chart.yaml")
	if !strings.HasPrefix(got, name+".tar.gz: OK\nweir "+version+" ") {
		t.Errorf("got %s", got)
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write(t, "weir.service", strings.ReplaceAll(projectFile(t, "deploy/systemd/weir.service"), "/usr/local/bin", workDir))
	// It only warns of a key that it does not know.
	if got := s.run(t, "systemd-analyze verify --recursive-errors=no ./weir.service 2>&1"); strings.Contains(got, "weir.service") {
		t.Error(got)
	}
	s.run(t, "systemd-analyze security --offline=true --threshold=20 ./weir.service")
	if strings.Contains(projectFile(t, "deploy/systemd/weir.service"), "RestartPreventExitStatus") {
		t.Error("weir must be restarted after a crash, whose status is that of a wrong configuration")
	}
}

func TestComposeAcceptsItsFileWhoseWeirWorksOnThePublishedPorts(t *testing.T) {
	t.Parallel()
	var project struct {
		Services struct {
			Weir struct {
				Command []string
				Volumes []struct{ Source, Target string }
				Ports   []struct {
					Target    int
					Published int `json:",string"`
				}
			}
		}
	}
	must(t, json.Unmarshal([]byte(newShell(t).run(t, "docker-compose -f deploy/compose/compose.yaml config --format json")), &project))
	weir, cluster, r := project.Services.Weir, startUpstream(t, 1, nil), newRunning(t, newAddress())
	text, err := os.ReadFile(filepath.Join(weir.Volumes[0].Source, "weir.yaml"))
	must(t, err)
	r.mount(t, weir.Volumes[0].Target, map[string]string{"weir.yaml": cluster.local.Replace(string(text))})
	r.start(t, weir.Command, nil, "http://"+r.ip+":19080/readyz")

	var host service
	host.Spec.ClusterIP = r.ip
	for _, port := range weir.Ports {
		host.Spec.Ports = append(host.Spec.Ports, struct{ Port, TargetPort int }{port.Published, port.Target})
	}
	cluster.isGuardedAt(t, "127.0.0.1:19092", through(host, "127.0.0.1", nil))
}
