// Command bench times the weir binary beside a plain relay, and prints a Markdown table.
// docs/performance.md gives the method. It runs on Linux.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// options are the flags.
type options struct {
	rows         string
	list         bool
	rounds       int
	slice        time.Duration
	weir, versus string
	profiles     string
}

func main() {
	becomeRelayIfAsked()
	var o options
	flag.StringVar(&o.rows, "rows", "", "run only the rows whose whole name matches this `regexp`")
	flag.BoolVar(&o.list, "list", false, "name the rows, and run none")
	flag.IntVar(&o.rounds, "rounds", 5, "how many times each figure is taken")
	flag.DurationVar(&o.slice, "slice", 200*time.Millisecond, "how long a process is under load in one round")
	flag.StringVar(&o.weir, "weir", "", "the `binary` to time; default: one built from this tree")
	flag.StringVar(&o.versus, "versus", "", "compare throughput with another weir `binary`, in place of the relay")
	flag.StringVar(&o.profiles, "profile", "", "write a CPU profile of weir for each row into this `folder`")
	flag.Parse()
	if flag.NArg() > 0 || o.rounds < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run goes on after a row that fails, and returns every failure. A missed target is not one.
func run(o options, out io.Writer) error {
	chosen, err := choose(o.rows)
	if err != nil {
		return err
	}
	if o.list {
		for _, r := range chosen {
			fmt.Fprintf(out, "%-24s %s\n", r.name, r.title)
		}
		return nil
	}
	dir, err := os.MkdirTemp("", "weir-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if o.weir == "" {
		if o.weir, err = build(dir); err != nil {
			return err
		}
	}
	printHead(out, o)
	var failures []error
	for _, r := range chosen {
		figures, err := r.take(o, dir)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
			continue
		}
		for _, f := range figures {
			f.print(out, r)
		}
	}
	return errors.Join(failures...)
}

func choose(pattern string) ([]row, error) {
	if pattern == "" {
		return rows(), nil
	}
	wanted, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		return nil, fmt.Errorf("-rows: %w", err)
	}
	chosen := slices.DeleteFunc(append(rows(), realKafkaRows...), func(r row) bool { return !wanted.MatchString(r.name) })
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no row is named like %q; see -list (the kafka rows need -tags interop)", pattern)
	}
	return chosen, nil
}

func build(dir string) (string, error) {
	binary := filepath.Join(dir, "weir")
	if output, err := exec.Command("go", "build", "-o", binary, "weir/cmd/weir").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building weir: %w\n%s", err, output)
	}
	return binary, nil
}
