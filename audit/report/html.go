package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"sync"

	"github.com/dustin/go-humanize"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style":     func() template.CSS { return template.CSS(pageStyle) },
		"number":    humanize.Comma,
		"clock":     clock,
		"printable": printable,
		"verdict":   verdictOf,
		"chart":     newChart,
		"round":     func(value float64) string { return fmt.Sprintf("%.1f", value) },
		"percent":   func(part, whole int64) string { return fmt.Sprintf("%.1f", 100*float64(part)/float64(max(1, whole))) },
	}).Parse(pageTemplate))
})

// WriteHTML writes one page that needs nothing else, and runs no script.
func (r *Report) WriteHTML(out io.Writer) error { return page().Execute(out, r) }
