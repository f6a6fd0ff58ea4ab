package main

import (
	"encoding/hex"
	"errors"
	goflag "flag"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// scriptPatience is generous, since a loaded machine must not fail a script.
const scriptPatience = time.Minute

// scriptCommands are what scripts have beside testscript's own, and exec weir.
// A test file adds its own to them in an init function.
var scriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"exits":  scriptExits,
	"await":  scriptAwait,
	"get":    scriptGet,
	"unhex":  scriptUnhex,
	"expand": scriptExpand,
	"occupy": scriptOccupy,
}

func TestMain(m *testing.M) {
	// The race detector would otherwise hold up the end of every weir by a second.
	os.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	testscript.Main(m, map[string]func(){"weir": main})
}

func TestScript(t *testing.T) { testscript.Run(t, scriptParams()) }

func scriptParams() testscript.Params {
	return testscript.Params{
		Dir:                 "testdata/script",
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Values[stageKey{}] = new(scriptStage)
			return nil
		},
	}
}

// scriptArgs parses a command's flags, if it has any, and returns at least so many other arguments.
func scriptArgs(ts *testscript.TestScript, flags *goflag.FlagSet, args []string, least int, usage string) []string {
	if flags != nil {
		ts.Check(flags.Parse(args))
		args = flags.Args()
	}
	if len(args) < least {
		ts.Fatalf("usage: %s", usage)
	}
	return args
}

// scriptOutcome fails the script unless the command failed exactly when it was negated.
func scriptOutcome(ts *testscript.TestScript, neg bool, err error) {
	switch {
	case !neg:
		ts.Check(err)
	case err == nil:
		ts.Fatalf("unexpected success")
	default:
		_, _ = io.WriteString(ts.Stderr(), err.Error()+"\n") // a buffer
	}
}

func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	args = scriptArgs(ts, nil, args, 2, "exits STATUS PROGRAM [ARG...]")
	status := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ended := errors.AsType[*exec.ExitError](err)
		if !ended {
			ts.Fatalf("%v", err)
		}
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// scriptAwait waits for a file to match. Each named group becomes a variable.
func scriptAwait(ts *testscript.TestScript, _ bool, args []string) {
	args = scriptArgs(ts, nil, args, 2, "await REGEXP FILE")
	if !awaitMatch(ts, args[0], args[1], nil) {
		ts.Fatalf("no match for %#q in %s:\n%s", args[0], args[1], ts.ReadFile(args[1]))
	}
}

func awaitMatch(ts *testscript.TestScript, pattern, file string, giveUp <-chan struct{}) bool {
	wanted, err := regexp.Compile("(?m)" + pattern)
	ts.Check(err)
	for deadline := time.After(scriptPatience); ; {
		content, _ := os.ReadFile(ts.MkAbs(file)) // it may not exist yet
		if groups := wanted.FindSubmatch(content); groups != nil {
			for i, name := range wanted.SubexpNames() {
				if name != "" {
					ts.Setenv(name, string(groups[i]))
				}
			}
			return true
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-deadline:
			return false
		case <-giveUp:
			return false
		}
	}
}

// scriptGet prints a page once it has the given status.
func scriptGet(ts *testscript.TestScript, _ bool, args []string) {
	flags := goflag.NewFlagSet("get", goflag.ContinueOnError)
	status := flags.Int("status", http.StatusOK, "")
	args = scriptArgs(ts, flags, args, 1, "get [-status N] URL")
	client := http.Client{Timeout: scriptPatience}
	for deadline := time.Now().Add(scriptPatience); ; time.Sleep(20 * time.Millisecond) {
		reply, err := client.Get(args[0])
		ts.Check(err)
		body, err := io.ReadAll(reply.Body)
		ts.Check(errors.Join(err, reply.Body.Close()))
		if reply.StatusCode == *status {
			_, _ = ts.Stdout().Write(body) // a buffer
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("%s: %s", reply.Status, body)
		}
	}
}

func scriptUnhex(ts *testscript.TestScript, _ bool, args []string) {
	args = scriptArgs(ts, nil, args, 1, "unhex FILE [HEX...]")
	content, err := hex.DecodeString(strings.Join(args[1:], ""))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), content, 0o600))
}

var scriptVariable = regexp.MustCompile(`\$[A-Z][A-Z0-9_]*`)

// scriptExpand fills in each $NAME in files, and leaves weir's own ${env:NAME} alone.
func scriptExpand(ts *testscript.TestScript, _ bool, args []string) {
	for _, file := range scriptArgs(ts, nil, args, 1, "expand FILE...") {
		text := scriptVariable.ReplaceAllStringFunc(ts.ReadFile(file), func(name string) string { return ts.Getenv(name[1:]) })
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o600))
	}
}

// scriptOccupy holds a loopback port, hangs up on whoever calls, and puts the address in a variable.
func scriptOccupy(ts *testscript.TestScript, _ bool, args []string) {
	args = scriptArgs(ts, nil, args, 1, "occupy VARIABLE")
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Defer(func() { socket.Close() })
	go func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			conn.Close()
		}
	}()
	ts.Setenv(args[0], socket.Addr().String())
}
