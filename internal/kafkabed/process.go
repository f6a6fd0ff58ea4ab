//go:build interop

// Package kafkabed runs Apache Kafka for tests, on Linux, and watches who says what to it.
// It finds Kafka through the variables that e2e/with-tools sets.
package kafkabed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Tool returns one of the variables that say where a broker or a client is installed.
func Tool(variable string) string {
	value := os.Getenv(variable)
	if value == "" {
		panic(variable + " is not set: run `make interop`, or put e2e/with-tools before `go test`")
	}
	return value
}

// Java prepares a JVM that starts quickly and stays small. The test bed's own classes
// are on its class path, after the one that the variable names.
func Java(ctx context.Context, classPathVariable string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "java", slices.Concat([]string{
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-XX:-PrintWarnings",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-cp", Tool(classPathVariable) + ":" + Tool("WEIR_JAVA_DRIVERS"),
	}, args)...)
}

// Process is a child that cannot outlive this process.
type Process struct {
	cmd   *exec.Cmd
	ended chan struct{}
	err   error
}

// children holds the IDs of the running Processes, as keys.
var children sync.Map

// Start starts the command. The kernel kills it when this process ends, however that happens.
func Start(cmd *exec.Cmd) (*Process, error) {
	process := &Process{cmd: cmd, ended: make(chan struct{})}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	started := make(chan error)
	go func() {
		// The signal comes when the starting thread ends, so keep that thread until the child has.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		children.Store(process.ID(), nil)
		started <- nil
		process.err = cmd.Wait()
		children.Delete(process.ID())
		close(process.ended)
	}()
	return process, <-started
}

// Run starts the command as Start does, and waits for it.
func Run(cmd *exec.Cmd) error {
	process, err := Start(cmd)
	if err != nil {
		return err
	}
	<-process.ended
	return process.err
}

// ID is the process ID.
func (p *Process) ID() int { return p.cmd.Process.Pid }

// Stop sends the signal, waits for the process to end, and returns how it ended.
func (p *Process) Stop(signal syscall.Signal) error {
	_ = p.cmd.Process.Signal(signal) // it may have ended already
	defer time.AfterFunc(Patience, func() { _ = p.cmd.Process.Kill() }).Stop()
	<-p.ended
	return p.err
}

// Await is the package's Await, and gives up as soon as the process ends.
func (p *Process) Await(ctx context.Context, condition func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.ended:
			cancel(fmt.Errorf("%s ended with %s", p.cmd.Args[0], p.cmd.ProcessState))
		case <-ctx.Done():
		}
	}()
	return Await(ctx, condition)
}
