package audit

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

const maxInstances = 50_000

var errTooManyInstances = fmt.Errorf("more than %d processes wrote these files; verify fewer at a time", maxInstances)

// Checks say what Verify holds a log to, and who else reads along.
type Checks struct {
	// With Keys, every line must be signed by one of them.
	Keys []ed25519.PublicKey
	// Heads are hashes, noted earlier, that the log must still hold.
	Heads []string
	// Partial accepts chains whose first or last files were not given.
	Partial bool
	// Visit is lent every line that can be read, sound or not, in order and on a goroutine of its own.
	Visit func(*Line)
	// Progress is told how many more bytes have been read.
	Progress progress
}

type progress func(bytes int)

func (p progress) Write(read []byte) (int, error) {
	p(len(read))
	return len(read), nil
}

type verifier struct {
	Checks
	Proof
	chains    map[string]*chain
	order     []*chain
	instances int
	unchecked []*chain // those that hold signatures
	held      int
	relay     *relay
	scratch   []byte
}

// reading is the state of one file.
type reading struct {
	at Place
	// own is the chain, in a file that weir wrote itself. Nothing else belongs there.
	own          *chain
	known        bool // whether it is such a file
	foreign      int64
	firstForeign Place
}

// Verify reads the sources once. An error means that it could not, and says nothing of the log.
func Verify(sources []Source, checks Checks) (*Proof, error) {
	v := &verifier{Checks: checks, chains: map[string]*chain{}, relay: newRelay(checks.Visit)}
	defer v.relay.close()
	v.Heads = slices.Clone(v.Heads)
	v.Proof = Proof{SignaturesChecked: len(checks.Keys) > 0, Chains: []*Chain{}, Findings: []*Finding{}, Notes: []*Finding{}}
	for _, source := range sources {
		if err := v.readSource(source); err != nil {
			return nil, err
		}
	}
	for _, c := range v.order {
		v.finish(c)
	}
	for _, head := range v.Heads {
		v.find(Place{}, MissingHead, "no line has the hash %s, so the log was cut short or rewritten since that was its head", head)
	}
	if v.Files == 0 {
		v.find(Place{}, Empty, "no file in the folder holds audit events; folders within it are not searched")
	} else if v.Lines == 0 {
		v.find(Place{}, Empty, "there are no audit events here; a collector must keep each line's text as weir wrote it")
	}
	v.Whole = len(v.Findings) == 0
	return &v.Proof, nil
}

func (v *verifier) readSource(source Source) error {
	if source.Path == standardInput {
		return v.read(source.Path, os.Stdin)
	}
	file, err := os.Open(source.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	// A live log may have rotated since its files were listed, and that must not look like a missing file.
	late, err := rotatedSince(source, file)
	if err != nil {
		return err
	}
	for _, path := range late {
		if err := v.readSource(Source{Path: path}); err != nil {
			return err
		}
	}
	return v.read(source.Path, file)
}

func (v *verifier) read(path string, in io.Reader) error {
	v.Files++
	if v.Progress != nil {
		in = io.TeeReader(in, v.Progress)
	}
	var failure error
	r := reading{at: Place{File: path}}
	err := v.relay.run(path, in, func(p *parsed) bool {
		r.at.Line = p.number
		failure = v.take(&r, p)
		return failure == nil
	})
	v.Skipped += r.foreign
	if failure != nil {
		return fmt.Errorf("%s:%d: %w", path, r.at.Line, failure)
	}
	return err
}

func (v *verifier) take(r *reading, p *parsed) error {
	text, line, err, wrapped := p.text, &p.Line, p.err, false
	if errors.Is(err, errNotALine) && r.own == nil {
		if text, wrapped = unwrap(text); text == nil {
			r.foreign, r.firstForeign = r.foreign+1, cmp.Or(r.firstForeign, r.at)
			return nil
		}
		err = line.parse(text)
	}
	if errors.Is(err, errLaterFormat) && v.Lines == 0 {
		return err
	}
	if err != nil {
		v.unreadable(r, text, p.ended, err)
		return nil
	}
	c := v.chainOf(line)
	if !r.known && len(line.log) > 0 && !wrapped {
		if r.own = c; r.foreign > 0 {
			v.find(r.firstForeign, Inserted, "weir did not write this line")
		}
	}
	r.known, p.taken = true, true
	v.Lines++
	v.follow(c, line, r.at)
	v.observe(c, line, r.at)
	if len(v.Heads) > 0 {
		v.Heads = slices.DeleteFunc(v.Heads, func(head string) bool { return head == string(line.hash[:]) })
	}
	if v.instances > maxInstances {
		return errTooManyInstances
	}
	return nil
}

func (v *verifier) unreadable(r *reading, text []byte, ended bool, why error) {
	c := r.own
	switch {
	// On standard output, other lines follow a torn one. If it was cut later, its seq is missed.
	case c == nil && isTorn(text):
		v.note(r.at, Torn, "a line ends early, as when a process dies while writing")
	case c != nil && !ended && !isRotated(r.at.File) && isTorn(text) && c.couldFollow(text):
		c.torn = true
		v.note(r.at, Torn, "the last line ends early, as a crash leaves it; weir mends that when it starts")
	case bytes.Contains(text, []byte(hashField)) || bytes.HasPrefix(text, []byte(lineOpening)):
		v.find(r.at, Edited, "%v", why)
		if c != nil {
			c.unreadable++
		}
	default:
		v.find(r.at, Inserted, "weir did not write this line")
	}
}

func (v *verifier) chainOf(line *Line) *chain {
	name := line.log
	if len(name) == 0 {
		name = line.Instance
	}
	c := v.chains[string(name)]
	if c == nil {
		c = &chain{Chain: &Chain{Name: name.String()}, inFiles: len(line.log) > 0, spans: map[string]*Span{}}
		v.chains[string(name)], v.order, v.Chains = c, append(v.order, c), append(v.Chains, c.Chain)
	}
	return c
}

// hashAfter leaves the hashed bytes in scratch.
func (v *verifier) hashAfter(prev *hash, line *Line) hash {
	v.scratch = append(append(v.scratch[:0], prev[:]...), line.body...)
	return hashOf(v.scratch)
}
