package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"weir/audit"
)

const projectRoot = "../.."

// docPage is a Markdown file, split into its fenced blocks and the rest.
type docPage struct {
	file, prose string
	blocks      []docBlock
}

type docBlock struct {
	line           int
	language, text string
}

var docFence = regexp.MustCompile("(?ms)^ *```([^\n]*)\n(.*?)^ *```$")

func readDocPage(t *testing.T, file string) docPage {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(projectRoot, file))
	if err != nil {
		t.Fatal(err)
	}
	text := string(content)
	page := docPage{file: file, prose: docFence.ReplaceAllString(text, "")}
	for _, at := range docFence.FindAllStringSubmatchIndex(text, -1) {
		page.blocks = append(page.blocks, docBlock{1 + strings.Count(text[:at[0]], "\n"), text[at[2]:at[3]], text[at[4]:at[5]]})
	}
	return page
}

func docPages(t *testing.T) (pages []docPage) {
	t.Helper()
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		files, _ := filepath.Glob(filepath.Join(projectRoot, pattern)) // the patterns are well formed
		for _, file := range files {
			pages = append(pages, readDocPage(t, strings.TrimPrefix(file, projectRoot+"/")))
		}
	}
	if len(pages) == 0 {
		t.Fatal("found no docs")
	}
	return pages
}

func TestDocsConfigurationsPassCheck(t *testing.T) {
	for _, page := range docPages(t) {
		for _, block := range page.blocks {
			if block.language != "yaml" {
				continue
			}
			t.Run(fmt.Sprintf("%s:%d", page.file, block.line), func(t *testing.T) {
				t.Parallel()
				if output, err := checkDocConfig(t, block.text); err != nil {
					t.Errorf("%v: %s", err, output)
				}
			})
		}
	}
}

func TestDocsCheckFindsAWrongConfiguration(t *testing.T) {
	for text, want := range map[string]string{
		"topic: []": `unknown key "topic"`,
		"topics: [{match: a, value: {file: absent.avsc}}]": "absent.avsc",
	} {
		if output, err := checkDocConfig(t, text); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s: %v: %s", text, err, output)
		}
	}
}

var (
	docVariable   = regexp.MustCompile(`\$\{env:(\w+)\}`)
	docSystemPath = regexp.MustCompile(`([\s"':\[])/(?:etc|run|var|mnt)/(?:[\w.-]+/)*`)
)

// besideDocConfig prepares a command to run beside the text as weir.yaml, and a copy of docs/testdata, which also
// stands in for folders such as /etc/weir. A variable is "example", unless docs/testdata/variables has a line NAME=VALUE.
func besideDocConfig(t *testing.T, text, program string, args ...string) *exec.Cmd {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(filepath.Join(projectRoot, "docs/testdata"))); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "weir.yaml"), []byte(docSystemPath.ReplaceAllString(text, "$1")), 0o600); err != nil {
		t.Fatal(err)
	}
	signingKey, _, err := audit.NewKey()
	if err = cmp.Or(err, os.WriteFile(filepath.Join(folder, "audit.pem"), signingKey, 0o600)); err != nil {
		t.Fatal(err)
	}
	variables, err := os.ReadFile(filepath.Join(folder, "variables"))
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command(program, args...)
	command.Dir, command.Env = folder, []string{"GORACE=" + os.Getenv("GORACE"), "PATH=" + os.Getenv("PATH")}
	for _, groups := range docVariable.FindAllStringSubmatch(text, -1) {
		command.Env = append(command.Env, groups[1]+"=example")
	}
	command.Env = append(command.Env, strings.Fields(string(variables))...)
	return command
}

func checkDocConfig(t *testing.T, text string) (string, error) {
	t.Helper()
	check := besideDocConfig(t, text, "weir", "check", "--config", "weir.yaml")
	var given struct{ Upstream, Registry map[string]yaml.Node }
	_ = yaml.Unmarshal([]byte(text), &given) // weir says what is wrong
	if _, has := given.Upstream["bootstrap"]; !has {
		check.Args = append(check.Args, "--upstream", "kafka.example:9092")
	}
	if _, has := given.Registry["url"]; !has {
		check.Args = append(check.Args, "--registry", "https://registry.example")
	}
	output, err := check.CombinedOutput()
	return string(output), err
}

// These pages' sessions need no broker. Each runs beside the configuration above it.
func TestDocsSessionsPrintWhatTheyShow(t *testing.T) {
	for _, file := range []string{"docs/configuration.md", "docs/unframed.md"} {
		var configuration string
		for _, block := range readDocPage(t, file).blocks {
			switch block.language {
			case "yaml":
				configuration = block.text
			case "console":
				for _, step := range strings.Split(block.text, "$ ")[1:] {
					line, want, _ := strings.Cut(step, "\n")
					if got, _ := besideDocConfig(t, configuration, "sh", "-c", line).CombinedOutput(); string(got) != want {
						t.Errorf("%s: %s\n got %swant %s", file, line, got, want)
					}
				}
			}
		}
	}
}

var (
	docLink     = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]*))?\)`)
	docHeading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	docCodeSpan = regexp.MustCompile("`([^`]+)`")
	notInAnchor = regexp.MustCompile(`[^\pL\d_ -]`)
)

func TestDocsLinksResolve(t *testing.T) {
	for _, page := range docPages(t) {
		for _, link := range docLink.FindAllStringSubmatch(docCodeSpan.ReplaceAllString(page.prose, "code"), -1) {
			target, anchor := page.file, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page.file), link[1])
			}
			if _, err := os.Stat(filepath.Join(projectRoot, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.file, target)
			} else if anchor != "" && !slices.Contains(readDocPage(t, target).anchors(), anchor) {
				t.Errorf("%s links to %s, which has no heading #%s", page.file, target, anchor)
			}
		}
	}
}

func (p docPage) anchors() (anchors []string) {
	for _, heading := range docHeading.FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

var docCall = regexp.MustCompile(`(?m)(?:^ *|\$ |\| |&& |\$\()(?:[A-Z_]+=\S+ )*(?:go run \./cmd/|\./)?weir ((?:\S| [^|#&<>\n])+)`)

// calls lists what follows "weir" in the page's inline code and shell blocks.
func (p docPage) calls() (calls []string) {
	var code []string
	for _, span := range docCodeSpan.FindAllStringSubmatch(p.prose, -1) {
		code = append(code, strings.ReplaceAll(span[1], "\n", " "))
	}
	for _, block := range p.blocks {
		for line := range strings.Lines(strings.ReplaceAll(block.text, "\\\n", "")) {
			if block.language == "sh" || block.language == "bash" || strings.HasPrefix(line, "$ ") {
				code = append(code, line)
			}
		}
	}
	for _, call := range docCall.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
		calls = append(calls, call[1])
	}
	return calls
}

func TestDocsCommandsAndFlagsExist(t *testing.T) {
	for _, page := range docPages(t) {
		for _, call := range page.calls() {
			if err := findCall(completeRoot(), strings.Fields(call)); err != nil {
				t.Errorf("%s: weir %s: %v", page.file, call, err)
			}
		}
	}
}

func TestDocsCheckFindsAWrongCall(t *testing.T) {
	page := docPage{
		prose:  "Run `weir serv`, or `weir check [--lvie]`.",
		blocks: []docBlock{{language: "sh", text: "cat a | weir validate \\\n  --topik=a\ngo run ./cmd/weir demo --exot # no\n"}},
	}
	calls := page.calls()
	if len(calls) != 4 {
		t.Fatalf("found %q, want four calls", calls)
	}
	for _, call := range calls {
		if findCall(completeRoot(), strings.Fields(call)) == nil {
			t.Errorf("weir %s passes", call)
		}
	}
}

func completeRoot() *cobra.Command {
	root := rootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	return root
}

var (
	docFlag        = regexp.MustCompile(`(?:^|[ \[|])--([a-z][a-z-]*)`)
	docCommandName = regexp.MustCompile(`^[a-z]`)
)

// findCall takes a call, or a synopsis such as: dlq list|replay [--json] TOPIC.
func findCall(command *cobra.Command, words []string) error {
	if len(words) > 0 && command.HasSubCommands() && docCommandName.MatchString(words[0]) {
		for name := range strings.SplitSeq(strings.ReplaceAll(words[0], `\`, ""), "|") {
			i := slices.IndexFunc(command.Commands(), func(c *cobra.Command) bool { return c.Name() == name })
			if i < 0 {
				return fmt.Errorf("%s has no command %s", command.CommandPath(), name)
			}
			if err := findCall(command.Commands()[i], words[1:]); err != nil {
				return err
			}
		}
		return nil
	}
	command.InitDefaultHelpFlag()
	for _, name := range docFlag.FindAllStringSubmatch(strings.Join(words, " "), -1) {
		if command.Flag(name[1]) == nil {
			return fmt.Errorf("%s has no flag --%s", command.CommandPath(), name[1])
		}
	}
	return nil
}
