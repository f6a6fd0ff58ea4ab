//go:build interop

package drivers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"

	"weir/internal/kafkabed"
)

// request is a line to a driver program. A producer goes by the ID of the request that opened it.
type request struct {
	ID       int64     `json:"id"`
	Op       string    `json:"op"` // version, open, send, close or consume
	Producer int64     `json:"producer"`
	Settings *Settings `json:"settings,omitempty"`
	Topic    string    `json:"topic,omitempty"`
	Records  []Record  `json:"records,omitempty"`
	Ending   Ending    `json:"ending,omitempty"`
	Count    int       `json:"count,omitempty"`
}

// reply is a line from a driver program.
type reply struct {
	ID      int64    `json:"id"`
	Error   string   `json:"error"`
	Version string   `json:"version"`
	Records []Record `json:"records"`
	Outcome
}

// Program is a Driver in a process of its own.
type Program struct {
	process  *kafkabed.Process
	log      string
	requests *os.File
	lastID   atomic.Int64
	waiting  sync.Map // request ID -> chan reply
	ended    chan struct{}
}

// StartProgram starts a driver program, with its standard error going to the log file.
func StartProgram(cmd *exec.Cmd, log string) (*Program, error) {
	stderr, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	replies, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	process, err := kafkabed.Start(cmd)
	if err != nil {
		return nil, err
	}
	program := &Program{process: process, log: log, requests: requests, ended: make(chan struct{})}
	go program.deliver(replies)
	return program, nil
}

func (p *Program) deliver(replies io.ReadCloser) {
	defer close(p.ended)
	defer replies.Close()
	for decoder := json.NewDecoder(replies); ; {
		var next reply
		if decoder.Decode(&next) != nil {
			return
		}
		if waiting, found := p.waiting.LoadAndDelete(next.ID); found {
			waiting.(chan reply) <- next
		}
	}
}

func (p *Program) call(ctx context.Context, r request) (reply, error) {
	r.ID = p.lastID.Add(1)
	answered := make(chan reply, 1)
	p.waiting.Store(r.ID, answered)
	// A line is one Write, and a File lets one Write finish before the next.
	if err := json.NewEncoder(p.requests).Encode(r); err != nil {
		return reply{}, fmt.Errorf("%w; see %s", err, p.log)
	}
	select {
	case answer := <-answered:
		if answer.Error != "" {
			return answer, errors.New(answer.Error)
		}
		return answer, nil
	case <-p.ended:
		return reply{}, fmt.Errorf("the driver ended; see %s", p.log)
	case <-ctx.Done():
		return reply{}, fmt.Errorf("%s: %w; see %s", r.Op, ctx.Err(), p.log)
	}
}

// Close kills the program.
func (p *Program) Close() {
	_ = p.process.Stop(syscall.SIGKILL) // which it reports as a failure
	p.requests.Close()
}

// Version implements Driver.
func (p *Program) Version(ctx context.Context) (string, error) {
	answer, err := p.call(ctx, request{Op: "version"})
	return answer.Version, err
}

// Open implements Driver.
func (p *Program) Open(ctx context.Context, settings Settings) (Producer, error) {
	answer, err := p.call(ctx, request{Op: "open", Settings: &settings})
	return programProducer{p, answer.ID}, err
}

// Consume implements Driver.
func (p *Program) Consume(ctx context.Context, settings Settings, topic string, count int) ([]Record, error) {
	answer, err := p.call(ctx, request{Op: "consume", Settings: &settings, Topic: topic, Count: count})
	return answer.Records, err
}

type programProducer struct {
	program *Program
	id      int64
}

func (p programProducer) Send(ctx context.Context, topic string, records []Record, ending Ending) (Outcome, error) {
	answer, err := p.program.call(ctx, request{Op: "send", Producer: p.id, Topic: topic, Records: records, Ending: ending})
	return answer.Outcome, err
}

func (p programProducer) Close(ctx context.Context) error {
	_, err := p.program.call(ctx, request{Op: "close", Producer: p.id})
	return err
}
