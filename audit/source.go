package audit

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	standardInput = "-"
	gzipSuffix    = ".gz"
)

// Source is a file to read.
type Source struct {
	Path  string
	Size  int64
	first firstLine
	info  os.FileInfo
}

// firstLine is where a file stands in its chain. It is zero for a file with no line of weir's.
type firstLine struct {
	log  string
	seq  int64
	time time.Time
	prev string
}

// Find lists files in the order of their chains. A folder stands for the logs in it,
// a current file for itself and its rotated files, and "-" for standard input.
func Find(paths []string) ([]Source, error) {
	var sources []Source
	seen := map[string]bool{}
	for _, path := range paths {
		if path == standardInput {
			sources = append(sources, Source{Path: path})
			continue
		}
		names, inFolder, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			absolute, _ := filepath.Abs(name) // if there is no working folder, Stat says so
			info, err := os.Stat(name)
			if err != nil {
				return nil, err
			}
			if seen[absolute] || inFolder && !info.Mode().IsRegular() || strings.HasSuffix(name, lockSuffix) {
				continue
			}
			seen[absolute] = true
			source := Source{Path: name, Size: info.Size(), info: info}
			// A pipe can be read only once.
			if info.Mode().IsRegular() {
				if source.first, err = readFirstLine(name); err != nil {
					return nil, err
				}
			}
			if !inFolder || source.first.seq > 0 {
				sources = append(sources, source)
			}
		}
	}
	slices.SortStableFunc(sources, func(a, b Source) int {
		if a.first.log == "" && b.first.log == "" {
			return cmp.Or(a.first.time.Compare(b.first.time), cmp.Compare(a.first.seq, b.first.seq))
		}
		return cmp.Or(cmp.Compare(b.first.log, a.first.log), cmp.Compare(a.first.seq, b.first.seq))
	})
	return sources, nil
}

func expand(path string) (names []string, inFolder bool, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, false, err
	case info.IsDir():
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			names = append(names, filepath.Join(path, entry.Name()))
		}
		return names, true, err
	case !info.Mode().IsRegular():
		return []string{path}, false, nil
	}
	names, err = rotatedFiles(path)
	return append(names, path), false, err
}

// rotatedSince lists the files from the one that Find saw as current, up to the one that is open now.
func rotatedSince(source Source, open *os.File) ([]string, error) {
	if source.first.log == "" || isRotated(source.Path) {
		return nil, nil
	}
	names, err := rotatedFiles(source.Path)
	start := slices.Index(names, filepath.Clean(rotatedName(source.Path, source.first)))
	if err != nil || start < 0 {
		return nil, err
	}
	now, err := open.Stat()
	if err != nil || os.SameFile(now, source.info) {
		return nil, err
	}
	for i, name := range names[start:] {
		if info, err := os.Stat(name); err == nil && os.SameFile(info, now) {
			return names[start : start+i], nil
		}
	}
	return names[start:], nil
}

func readFirstLine(path string) (first firstLine, err error) {
	const maxForeignLines = 10_000
	file, err := os.Open(path)
	if err != nil {
		return first, err
	}
	defer file.Close()
	err = eachLine(path, file, func(text []byte, number int, _ bool) bool {
		var line Line
		if inner, _ := unwrap(text); line.parse(inner) == nil {
			first = firstLine{string(line.log), line.Seq, line.Time.Time(), string(line.prev)}
		}
		return first.seq == 0 && number < maxForeignLines
	})
	return first, err
}

// HoldsLog tells whether a path is a file with audit events in it.
func HoldsLog(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	first, _ := readFirstLine(path) // zero on an error
	return first.seq > 0
}
