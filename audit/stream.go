package audit

import (
	"io"
	"time"
)

// store chains entries and keeps them. Only the log's writer calls it.
type store interface {
	// append returns how many of the entries, from the first, are written. With no entries it writes a checkpoint.
	append(entries []entry, now time.Time) (int, error)
}

// stream is a chain on standard output.
type stream struct {
	author
	out  io.Writer
	head head
	torn bool
}

// append writes line by line, so that lines stay whole in a pipe that standard error shares.
func (s *stream) append(entries []entry, now time.Time) (int, error) {
	for i, e := range s.closed(entries) {
		line, next, err := s.line(e, s.head, now)
		if err != nil {
			return i, err
		}
		text := line
		if s.torn {
			text = append([]byte("\n"), line...)
		}
		n, err := s.out.Write(text)
		if n > 0 {
			s.torn = text[n-1] != '\n'
		}
		// A line that lacks only its line break is there, and gets the break later.
		if n >= len(text)-1 {
			s.head, i = next, i+1
			s.publish(line)
		}
		if err != nil {
			return min(i, len(entries)), err
		}
	}
	return len(entries), nil
}
