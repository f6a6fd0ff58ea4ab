package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

const (
	// No line of weir's is near this long.
	maxLine = 128 << 10
	// A power cut can leave zeros in place of a whole write.
	maxTail = 16 << 20
)

// catchUp finds the chain's head, if the file is not as this process left it.
func (f *files) catchUp(file *os.File, missing bool) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if f.left != nil && os.SameFile(info, f.left) && info.Size() == f.left.Size() {
		return nil
	}
	found, fragment, err := readTail(file)
	if err != nil {
		return err
	}
	resumed := Event{Kind: Resumed}
	if len(fragment) > 0 {
		if err := mend(file, info.Size(), fragment, &resumed); err != nil {
			return err
		}
	}
	if found.seq == 0 {
		if found, err = f.rotatedHead(); err != nil {
			return err
		}
		if missing && found.seq > 0 && f.head.seq == 0 {
			resumed.Result, resumed.Reason = Failure, "the current file was missing"
		}
	}
	// If lines were cut off meanwhile, going on from our own head leaves the gap for the verifier to find.
	adopt := found.seq > f.head.seq && (f.head.seq == 0 || found.log == f.head.log)
	// A process's first line says by itself that the lines before it are another's.
	if resumed.Reason != "" || adopt && f.left != nil {
		f.owe(resumed)
	}
	if adopt {
		f.head = found
	}
	if f.first, err = readFirstLine(f.path); err != nil {
		return err
	}
	if info, err = file.Stat(); err == nil {
		f.left = info
	}
	return err
}

// owe keeps one event for the next write: the first that has something to report.
func (f *files) owe(resumed Event) {
	if len(f.owed) == 0 || f.owed[0].Reason == "" {
		f.owed = []entry{{Event: resumed}}
	}
}

// mend deals with text after the last line break. It removes only a torn line, and quotes that in the event.
func mend(file *os.File, size int64, fragment []byte, resumed *Event) error {
	if !isTorn(fragment) {
		_, err := file.WriteString("\n")
		return err
	}
	resumed.Reason = fmt.Sprintf("removed a torn line of %d bytes", len(fragment))
	resumed.Detail = clip(string(bytes.TrimRight(fragment, "\x00")), maxDetail)
	return file.Truncate(size - int64(len(fragment)))
}

func (f *files) rotatedHead() (head, error) {
	names, err := rotatedFiles(f.path)
	if err != nil || len(names) == 0 {
		return head{}, err
	}
	file, err := os.Open(names[len(names)-1])
	if err != nil {
		return head{}, err
	}
	defer file.Close()
	found, _, err := readTail(file)
	return found, err
}

// readTail returns the last line that can be read, and what follows the last line break.
// Damaged lines stay where they are, for the verifier.
func readTail(file *os.File) (found head, fragment []byte, err error) {
	if found, fragment, err = readLast(file, maxLine); found.seq == 0 {
		return readLast(file, maxTail)
	}
	return found, fragment, err
}

func readLast(file *os.File, size int64) (found head, fragment []byte, err error) {
	info, err := file.Stat()
	if err != nil {
		return head{}, nil, err
	}
	tail, err := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-size), size))
	if err != nil {
		return head{}, nil, err
	}
	fragment = tail[bytes.LastIndexByte(tail, '\n')+1:]
	for rest := tail; len(rest) > 0; {
		start := bytes.LastIndexByte(rest, '\n') + 1
		var line Line
		switch err := line.parse(bytes.TrimSpace(rest[start:])); {
		case err == nil && len(line.log) > 0:
			return head{string(line.log), line.Seq, line.hash}, fragment, nil
		case errors.Is(err, errLaterFormat):
			return head{}, nil, fmt.Errorf("%s is %w", file.Name(), err)
		}
		rest = rest[:max(0, start-1)]
	}
	if int64(len(fragment)) < info.Size() || !isTorn(fragment) {
		return head{}, nil, fmt.Errorf("%s holds something else than weir's audit file; move it away, or name another file", file.Name())
	}
	return head{}, fragment, nil
}
