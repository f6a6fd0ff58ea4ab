package main

import (
	"os"
	"strings"
	"testing"
)

func TestDocsShowWhatAScanPrints(t *testing.T) {
	page, pageErr := os.ReadFile("../../docs/scan.md")
	script, scriptErr := os.ReadFile("testdata/script/scan.txtar")
	_, report, found := strings.Cut(string(script), "-- report.txt --\n")
	if !found || !strings.Contains(string(page), "```text\n"+report+"```") {
		t.Errorf("docs/scan.md does not show scan.txtar's report.txt (%v, %v)", pageErr, scriptErr)
	}
}
