package config

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
)

// Watch is the files that settings were read from, as they were then. It compares contents,
// since Kubernetes changes a ConfigMap by moving a link, and timestamps can stay the same.
type Watch struct {
	read, seen map[filePattern][sha256.Size]byte
}

// add comes before the file is read, so that no change falls between the two.
func (w *Watch) add(file Path) { w.addPattern(filePattern{dir: string(file)}) }

func (w *Watch) addPattern(pattern filePattern) {
	if w == nil || pattern.dir == "" {
		return
	}
	if w.read == nil {
		w.read = map[filePattern][sha256.Size]byte{}
	}
	if _, known := w.read[pattern]; !known {
		w.read[pattern] = contentOf(pattern)
	}
}

// Keep also watches the files of earlier settings that are still in force.
func (w *Watch) Keep(earlier *Watch) {
	for pattern := range earlier.read {
		w.addPattern(pattern)
	}
}

// Changed reports whether a file has changed, and has been left alone since the last call.
// Half of a policy may well be a valid one, with contracts missing.
func (w *Watch) Changed() bool {
	before := w.seen
	w.seen = map[filePattern][sha256.Size]byte{}
	for pattern := range w.read {
		w.seen[pattern] = contentOf(pattern)
	}
	return maps.Equal(w.seen, before) && !maps.Equal(w.seen, w.read)
}

// contentOf takes a file that cannot be read for one more state. Loading says what is wrong with it.
func contentOf(pattern filePattern) [sha256.Size]byte {
	all := sha256.New()
	files, _ := pattern.expand()
	for _, file := range files {
		// Reading a pipe would use it up.
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			content, err := os.ReadFile(file)
			fmt.Fprintln(all, file, err, sha256.Sum256(content))
		}
	}
	return [sha256.Size]byte(all.Sum(nil))
}
