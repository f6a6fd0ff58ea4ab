package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"time"
)

// patience bounds every wait. Only a row that fails uses it up.
const patience = 2 * time.Minute

// server is weir or the relay, running as a process of its own.
type server struct {
	address, admin string
	pid            int
	log            string // the file that holds its output
	ended          chan struct{}
	stop           func() error
}

// listening matches the line in which a server names its ports.
var listening = regexp.MustCompile(`listening.*?(127\.0\.0\.1:\d+)(?:.*?(127\.0\.0\.1:\d+))?.*\n`)

// start returns once the server listens.
func (t *trial) start(cmd *exec.Cmd) (*server, error) {
	log, err := os.CreateTemp(t.dir, "*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &server{pid: cmd.Process.Pid, log: log.Name(), ended: make(chan struct{})}
	var exit error
	go func() {
		exit = cmd.Wait()
		close(s.ended)
	}()
	s.stop = sync.OnceValue(func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
		defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
		<-s.ended
		return s.withLog(exit)
	})
	t.cleanup(s.stop)
	return s, s.await(func() error {
		said, err := os.ReadFile(s.log)
		ports := listening.FindSubmatch(said)
		if ports == nil {
			return errors.Join(errors.New("it does not listen"), err)
		}
		s.address, s.admin = string(ports[1]), string(ports[2])
		return nil
	})
}

// weirCommand is the only place where a profile is asked for, so only the binary under test writes one.
func (t *trial) weirCommand(binary string, profiled bool, args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	if profiled && t.profile != "" {
		cmd.Env = append(os.Environ(), "WEIR_CPU_PROFILE="+t.profile)
	}
	return cmd
}

// serve returns once weir says that it is ready.
func (t *trial) serve(binary string, profiled bool, config string) (*server, error) {
	s, err := t.start(t.weirCommand(binary, profiled, "serve", "--config", config))
	if err != nil {
		return nil, err
	}
	return s, s.await(func() error {
		_, err := s.get("/readyz")
		return err
	})
}

func (s *server) get(path string) ([]byte, error) {
	response, err := http.Get("http://" + s.admin + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

func (s *server) await(condition func() error) error {
	for deadline := time.Now().Add(patience); ; {
		err := condition()
		if err == nil || time.Now().After(deadline) {
			return s.withLog(err)
		}
		select {
		case <-s.ended:
			return err // stop gives the log
		case <-time.After(time.Millisecond):
		}
	}
}

func (s *server) withLog(err error) error {
	if err == nil {
		return nil
	}
	said, _ := os.ReadFile(s.log) // the first error matters more
	return fmt.Errorf("%w; its output ends:\n%s", err, said[max(0, len(said)-1000):])
}
