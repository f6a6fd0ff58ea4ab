// Package progress draws a bar on standard error, if that is a terminal.
package progress

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Bar counts what is added or written to it. Goroutines may share it. Exit or Finish ends it.
type Bar = progressbar.ProgressBar

// Bytes returns a bar for so many bytes. A total of 0 is unknown.
func Bytes(label string, total int64) *Bar {
	return start(label, total, progressbar.OptionShowBytes(true))
}

// Items returns a bar for so many things. A total of 0 is unknown.
func Items(label string, total int64) *Bar { return start(label, total, progressbar.OptionShowCount()) }

func start(label string, total int64, unit progressbar.Option) *Bar {
	if total == 0 {
		total = -1
	}
	return progressbar.NewOptions64(total, unit,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription(label),
		progressbar.OptionSetWidth(30),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}
