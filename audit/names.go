package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// rotatedMark is what rotation puts before a name's extension: the first line's seq and time.
var rotatedMark = regexp.MustCompile(`\.\d{12,}\.\d{8}T\d{6}Z`)

func rotatedName(path string, first firstLine) string {
	extension := filepath.Ext(path)
	return fmt.Sprintf("%s.%012d.%s%s", strings.TrimSuffix(path, extension), first.seq, first.time.UTC().Format("20060102T150405Z"), extension)
}

func isRotated(path string) bool { return rotatedMark.MatchString(filepath.Base(path)) }

// rotatedFiles lists a file's forerunners, oldest first, gzipped or not.
func rotatedFiles(path string) (names []string, err error) {
	folder, current := filepath.Dir(path), strings.TrimSuffix(filepath.Base(path), gzipSuffix)
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); isRotated(name) && rotatedMark.ReplaceAllString(strings.TrimSuffix(name, gzipSuffix), "") == current {
			names = append(names, filepath.Join(folder, name))
		}
	}
	return names, err
}
