package payload

import (
	"strings"
	"testing"
)

func TestPathRunsFromTheOutsideIn(t *testing.T) {
	fault := new(Fault).InField("a\nb").InEntry().InField("qty").InIndex(3).InField("lines")
	if got, want := fault.Path(), `$.lines[3].qty.*["a\nb"]`; got != want {
		t.Errorf("path is %s, want %s", got, want)
	}
}

func TestLongPathKeepsBothEnds(t *testing.T) {
	fault := new(Fault).InField("leaf")
	for range 500 {
		fault.InField("n")
	}
	want := "$.root" + strings.Repeat(".n", 11) + ".(...)" + strings.Repeat(".n", 11) + ".leaf"
	if got := fault.InField("root").Path(); got != want {
		t.Errorf("path is %s, want %s", got, want)
	}
}
