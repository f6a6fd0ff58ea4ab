package audit

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"slices"
)

// A good signature vouches for all that its process wrote before, earlier checkpoints included. So
// signatures are held back, and only the last is checked; the others serve to find where a forgery begins.
const maxHeldSignatures = 4096

type signatures struct {
	held   []signature
	forged bool // reported already

	// The lines since the last checkpoint.
	open     int64
	openAt   Place
	openSeq  int64
	openTime []byte
	suspect  bool // no cut write is an excuse for them
}

type signature struct {
	at        Place
	seq       int64
	key       string
	message   []byte
	signature string
}

// cover keeps track of which lines are signed. If the line is sound, scratch holds its hashed bytes.
func (v *verifier) cover(c *chain, line *Line, at Place, sound bool) {
	// What a process found in the file is not its own, though its next checkpoint follows it.
	if line.Kind.Is(Resumed) || c.spans[string(line.Instance)] == nil {
		v.endOfWriter(c, line.Kind.Is(Resumed) && len(line.Reason) > 0 && !line.Failed())
	}
	if !sound {
		v.checkHeld(c)
	}
	end := -1
	if line.Kind.Is(Checkpoint) && sound {
		end = bytes.Index(v.scratch, []byte(signatureField))
	}
	// Nothing may follow the signature, which would not cover it.
	if end < 0 || end+len(signatureField)+len(line.sig)+1 != len(v.scratch) {
		if c.open++; c.open == 1 {
			c.openAt, c.openSeq, c.openTime, c.suspect = at, line.Seq, append(c.openTime[:0], line.Time...), false
		}
		takesBack := min(line.Count, line.Checked, line.Unchecked, line.Retried, line.Fetched) < 0
		c.suspect = c.suspect || takesBack || !bytes.Equal(c.openTime, line.Time)
		return
	}
	if c.open = 0; len(c.held) == 0 {
		v.unchecked = append(v.unchecked, c)
	}
	c.held = append(c.held, signature{at, line.Seq, string(line.key), bytes.Clone(v.scratch[:end]), string(line.sig)})
	if v.held++; v.held >= maxHeldSignatures {
		for _, c := range v.unchecked {
			v.checkHeld(c)
		}
		v.unchecked, v.held = v.unchecked[:0], 0
	}
}

// endOfWriter accounts for the lines that no checkpoint of their own process follows.
func (v *verifier) endOfWriter(c *chain, cutShort bool) {
	v.checkHeld(c)
	switch lines := seqs(c.openSeq, c.LastSeq); {
	case c.open == 0:
	case cutShort && !c.suspect && c.Signed:
		v.UnsignedLines += c.open
		v.note(c.openAt, Unsigned, "no signature vouches for %s: the write ends before its checkpoint", lines)
	default:
		v.find(c.openAt, Unsigned, "no signature vouches for %s: weir had no key, or did not write this", lines)
	}
	c.open, c.pruned = 0, nil
}

func (v *verifier) checkHeld(c *chain) {
	held := c.held
	if c.held = nil; len(held) == 0 {
		return
	}
	if v.isGood(held[len(held)-1]) {
		c.forged = false
		return
	}
	if c.forged {
		return
	}
	c.forged = true
	bad := held[slices.IndexFunc(held, func(s signature) bool { return !v.isGood(s) })]
	if v.keyOf(bad) == nil {
		v.find(bad.at, BadSignature, "seq %d is signed by key %s, which was not given; add its --public-key if you trust it", bad.seq, bad.key)
	} else {
		v.find(bad.at, BadSignature, "the signature of seq %d is wrong, so lines since the checkpoint before it were rewritten", bad.seq)
	}
}

func (v *verifier) keyOf(s signature) ed25519.PublicKey {
	for _, key := range v.Keys {
		if KeyID(key) == s.key {
			return key
		}
	}
	return nil
}

func (v *verifier) isGood(s signature) bool {
	key := v.keyOf(s)
	raw, err := base64.StdEncoding.Strict().DecodeString(s.signature)
	return key != nil && err == nil && ed25519.Verify(key, s.message, raw)
}
