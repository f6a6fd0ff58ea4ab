package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const prunePeriod = 10 * time.Minute

func (l *Log) pruneUntilStopped(path string, keep time.Duration) {
	ticker := time.NewTicker(max(time.Second, min(prunePeriod, keep)))
	for {
		if err := l.prune(path, keep); err != nil && !errors.Is(err, errClosed) {
			l.logger.Error("expired audit files are not being deleted", "error", err)
		}
		select {
		case <-ticker.C:
		case <-l.stop:
			return
		}
	}
}

// prune deletes expired files, oldest first. Each deletion is in the chain before it happens.
func (l *Log) prune(path string, keep time.Duration) error {
	names, err := rotatedFiles(path)
	if err != nil {
		return err
	}
	before := time.Now().Add(-keep)
	for i, name := range names {
		// A file's age is that of the line after it. That line stays, so a verifier can check the claim.
		next, err := readFirstLine(append(names, path)[i+1])
		if err != nil || next.seq == 0 || next.time.After(before) {
			return err
		}
		proof, err := Verify([]Source{{Path: name}}, Checks{Partial: true})
		if err != nil {
			return err
		}
		if !proof.Whole || len(proof.Chains) != 1 || proof.Chains[0].Head != next.prev {
			return fmt.Errorf("%s does not verify, or does not lead to the next file, so it is evidence; run 'weir audit verify', then move it away", name)
		}
		event := Event{Kind: Pruned, Digest: next.prev}
		if err := l.writeNow(entry{Event: event, File: filepath.Base(name), Through: next.seq - 1, Before: stamp(before)}); err != nil {
			return err
		}
		if err := os.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) writeNow(e entry) error {
	result := make(chan error, 1)
	select {
	case l.errands <- errand{e, result}:
		return <-result
	case <-l.stop:
		return errClosed
	}
}
