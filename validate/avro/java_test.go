//go:build interop

package avro_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"weir/validate/avro"
)

// stricterThanJava has each class of value that Java reads and weir refuses, with the reasons that weir may give.
var stricterThanJava = map[string][]string{
	"left-over":   {"bytes are left over"},
	"boolean":     {"is neither 0 nor 1"},
	"utf-8":       {"is not UTF-8"},
	"overflow":    {"does not fit in", "index is out of range", "malformed", "stated size is wrong"},
	"block-size":  {"stated size is wrong"},
	"precision":   {"has more digits"},
	"uuid":        {"uuid is not"},
	"big-decimal": {"big-decimal is not"},
}

// The one class the other way round: Java's limit on items that take no bytes depends on its heap.
const emptyItems = "empty-items"

type trial struct {
	schema  string
	program *avro.Program
	data    []byte
	intact  bool
}

func TestVerdictsAgreeWithApacheAvro(t *testing.T) {
	var script bytes.Buffer
	var trials []trial
	add := func(s sample, intact [][]byte, others ...[]byte) {
		script.WriteString("schema")
		for _, ref := range s.refs {
			fmt.Fprintf(&script, " %x", ref.Text)
		}
		fmt.Fprintf(&script, " %x\n", s.text)
		program := compile(t, s.text, s.refs...)
		for i, data := range append(intact, others...) {
			fmt.Fprintf(&script, "value %x\n", data)
			trials = append(trials, trial{s.text, program, data, i < len(intact)})
		}
	}
	for _, c := range append(scalarCases, nestedCases...) {
		add(sample{text: c.schema}, nil, c.data)
	}
	add(sample{text: logical("string", "uuid")}, nil, text("1-2-3-4-5"))
	add(sample{text: arrayOf(`"null"`)}, nil, join(long(1_000_000), long(0)))
	for seed := range uint64(3000) {
		g := newGenerator(seed)
		g.quirky = true
		s := g.sample()
		var intact, damaged [][]byte
		for i := range 3 {
			intact = append(intact, g.value(s.shape))
			for range 10 {
				damaged = append(damaged, g.damage(intact[i]))
			}
		}
		add(s, intact, damaged...)
	}

	answers := askJava(t, &script)
	if len(answers) != len(trials) {
		t.Fatalf("Java gave %d answers for %d values", len(answers), len(trials))
	}
	tally := map[string]int{}
	for i, trial := range trials {
		class := trial.classify(t, strings.Split(answers[i], " "))
		if class == "" || trial.intact && class != "clean" {
			t.Fatalf("Java says %.80q and weir %q of %x under %s", answers[i], verdict(trial.program, trial.data), trial.data, trial.schema)
		}
		tally[class]++
	}
	t.Log(len(trials), "values:", tally)
	requireEveryClassSeenAndDocumented(t, tally)
}

// classify names the agreement or the deliberate difference, and is empty for any other outcome.
func (tr trial) classify(t *testing.T, answer []string) string {
	got := verdict(tr.program, tr.data)
	switch answer[0] {
	case "clean":
		for _, rewritten := range answer[1:] {
			data, err := hex.DecodeString(rewritten)
			if fault := verdict(tr.program, data); err != nil || fault != "" {
				t.Fatalf("refused %s, which Java wrote (%s, %v), under %s", rewritten, fault, err, tr.schema)
			}
		}
		if got == "" {
			return "clean"
		}
	case "lenient":
		for _, class := range answer[1:] {
			if mentionsAny(got, stricterThanJava[class]) {
				return class
			}
		}
	default:
		if got != "" {
			return "refused"
		} else if answer[0] == "limited" {
			return emptyItems
		}
	}
	return ""
}

func requireEveryClassSeenAndDocumented(t *testing.T, tally map[string]int) {
	docs, err := os.ReadFile("../../docs/avro.md")
	if err != nil {
		t.Fatal(err)
	}
	classes := []string{emptyItems}
	for class := range stricterThanJava {
		classes = append(classes, class)
	}
	for _, class := range classes {
		if tally[class] == 0 {
			t.Errorf("no value fell in the class %s", class)
		}
		if !bytes.Contains(docs, []byte("| `"+class+"` |")) {
			t.Errorf("docs/avro.md does not list the class %s", class)
		}
	}
}

func askJava(t *testing.T, script *bytes.Buffer) []string {
	classPath := os.Getenv("WEIR_AVRO_CLASSPATH")
	if classPath == "" {
		t.Fatal("WEIR_AVRO_CLASSPATH must name the jars of org.apache.avro:avro:1.12.2, as DIR/*; `make interop` sets it")
	}
	run := func(name string, args ...string) string {
		var problems bytes.Buffer
		command := exec.CommandContext(t.Context(), name, args...)
		if command.Stderr = &problems; name == "java" {
			command.Stdin = script
		}
		output, err := command.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%.4000s", name, err, &problems)
		}
		return string(output)
	}
	classes := t.TempDir()
	run("javac", "-Xlint:all", "-Werror", "-cp", classPath, "-d", classes, "testdata/Oracle.java")
	output := run("java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-Dorg.apache.avro.limits.collectionItems.maxAllocation=10000",
		"-cp", classes+string(os.PathListSeparator)+classPath, "Oracle")
	return strings.Split(strings.TrimSuffix(output, "\n"), "\n")
}
