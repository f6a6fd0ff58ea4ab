package audittest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// File returns the path of a log that tells the story.
func File(t testing.TB, story func(*Writer)) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "audit.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	w := NewWriter(file)
	story(w)
	if err := errors.Join(w.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}
