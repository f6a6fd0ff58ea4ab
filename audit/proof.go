package audit

import (
	"fmt"
	"time"
)

// Proof is what Verify found.
type Proof struct {
	// Whole means that there are no findings.
	Whole bool `json:"whole"`
	// SignaturesChecked means that public keys were given.
	SignaturesChecked bool  `json:"signatures_checked"`
	Files             int   `json:"files"`
	Lines             int64 `json:"lines"`
	// UnsignedLines are those of writes that end before their checkpoint.
	UnsignedLines int64 `json:"unsigned_lines,omitempty"`
	// Skipped counts lines of a collected log that are not audit events.
	Skipped int64    `json:"skipped_lines"`
	Chains  []*Chain `json:"chains"`
	// Findings are the first breaks. Notes are what a reviewer should know, and is no sign of tampering.
	Findings     []*Finding `json:"findings"`
	MoreFindings int        `json:"more_findings,omitempty"`
	Notes        []*Finding `json:"notes"`
	MoreNotes    int        `json:"more_notes,omitempty"`
}

// Chain is one file's lines across rotation and restarts, or one process's standard output.
type Chain struct {
	Name     string `json:"name"`
	FirstSeq int64  `json:"first_seq"`
	LastSeq  int64  `json:"last_seq"`
	Head     string `json:"head"`
	// Signed means that it has signatures, whether or not they were checked.
	Signed bool    `json:"signed"`
	Spans  []*Span `json:"spans"`
}

// Span is the life of one process.
type Span struct {
	Instance string    `json:"instance"`
	Command  string    `json:"command,omitempty"`
	Version  string    `json:"version,omitempty"`
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Lines    int64     `json:"lines"`
	Stopped  bool      `json:"stopped"`

	last []byte // To, before it is parsed
}

// Ending says how the process ended.
func (s *Span) Ending() string {
	if s.Stopped {
		return "stopped"
	}
	return "no stop event: still running, killed, or cut off"
}

// Problem is the kind of a Finding.
type Problem string

// The problems that break a proof.
const (
	Edited       Problem = "edited"
	Removed      Problem = "removed"
	Inserted     Problem = "inserted"
	Reordered    Problem = "reordered"
	MissingFile  Problem = "missing_file"
	MissingStart Problem = "missing_start"
	MissingHead  Problem = "missing_head"
	BadSignature Problem = "bad_signature"
	Unsigned     Problem = "unsigned"
	Empty        Problem = "empty"
)

// The problems that are only notes.
const (
	Torn        Problem = "torn"
	Expired     Problem = "pruned"
	Interrupted Problem = "outage"
)

// Place is a line of a file, counted from 1.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Finding is one thing that is wrong, or worth knowing.
type Finding struct {
	Place
	Problem Problem `json:"problem"`
	Message string  `json:"message"`
}

func (f *Finding) String() string {
	if f.File == "" {
		return fmt.Sprintf("%s: %s", f.Problem, f.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", f.File, f.Line, f.Problem, f.Message)
}

const maxFindings = 50

func (p *Proof) find(at Place, problem Problem, format string, args ...any) *Finding {
	return list(&p.Findings, &p.MoreFindings, &Finding{at, problem, fmt.Sprintf(format, args...)})
}

func (p *Proof) note(at Place, problem Problem, format string, args ...any) {
	list(&p.Notes, &p.MoreNotes, &Finding{at, problem, fmt.Sprintf(format, args...)})
}

func list(findings *[]*Finding, more *int, finding *Finding) *Finding {
	if len(*findings) < maxFindings {
		*findings = append(*findings, finding)
	} else {
		*more++
	}
	return finding
}

func seqs(from, to int64) string {
	if from == to {
		return fmt.Sprintf("seq %d", from)
	}
	return fmt.Sprintf("seq %d to %d", from, to)
}
