package report

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"weir/audit"
)

// printable spells out what a terminal would obey or a reader could not see, such as a change of writing direction.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

func clock(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

func plural(count int64, noun string) string {
	return humanize.Comma(count) + " " + english.PluralWord(int(count), noun, "")
}

// verdict is a proof in a few words, and what they are worth.
type verdict struct{ Tone, Headline, Meaning string }

func verdictOf(p *audit.Proof) verdict {
	extent := plural(p.Lines, "line") + " in " + plural(int64(p.Files), "file")
	signed := slices.ContainsFunc(p.Chains, func(c *audit.Chain) bool { return c.Signed })
	switch {
	case !p.Whole:
		return verdict{"bad", "The log does not verify", plural(int64(len(p.Findings)+p.MoreFindings), "finding") + " in " + extent + "."}
	case p.UnsignedLines > 0:
		return verdict{"fair", "The chain is whole, but not all of it is signed", extent + ", of which a cut write left " + humanize.Comma(p.UnsignedLines) + " unsigned."}
	case p.SignaturesChecked:
		return verdict{"good", "The chain is whole and signed", extent + "."}
	case signed:
		return verdict{"fair", "The chain is whole; its signatures were not checked", extent + ". Give --public-key to rule out a rewritten log."}
	}
	return verdict{"fair", "The chain is whole, but not signed", extent + ". Only a head noted earlier (--expect) rules out a rewritten log."}
}
