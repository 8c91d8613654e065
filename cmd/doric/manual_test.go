package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/doric-db/doric/internal/query/sql"
)

// TestManual runs each page's examples in order against a new daemon, after the page's script in testdata/docs if it has one.
// From the first example that needs another service on, and for commands that are not clients, it checks only the syntax and flags.
func TestManual(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, path := range append(pages, "../../README.md") {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(filepath.Base(path), ".md")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := &reader{T: t, page: name, dir: t.TempDir()}
			for _, e := range examplesOf(string(page)) {
				r.try(e)
			}
		})
	}
}

// reader follows one page.
type reader struct {
	*testing.T
	page, dir    string
	environment  []string
	replacements []string // The page's addresses and paths, each followed by the test's.
	needsService bool
}

var rootPassword = regexp.MustCompile(`ALTER USER '?root'? IDENTIFIED BY '([^']*)'`)

func (r *reader) try(e example) {
	switch e.language {
	case "sql":
		r.checkSQL(e.text)
		if r.mayRun(e, e.text) {
			r.run("doric sql --database manual", e.text)
			if password := rootPassword.FindStringSubmatch(e.text); password != nil {
				r.environment = append(r.environment, "DORIC_PASSWORD="+password[1])
			}
		}
	case "sh":
		for _, command := range commandsOf(e.text) {
			r.checkCommand(command)
			if clientCommand.MatchString(command) && r.mayRun(e, command) {
				r.run(command, "")
			}
		}
	case "python":
		if r.mayRun(e, e.text) && exec.Command("python3", "-c", "import pyarrow.flight").Run() == nil {
			r.run("python3 -", e.text)
		} else if _, err := exec.LookPath("python3"); err == nil {
			r.shell("python3 -c 'import ast, sys; ast.parse(sys.stdin.read())'", e.text)
		}
	}
}

func (r *reader) mayRun(e example, text string) bool {
	r.needsService = r.needsService || needsOtherService(text)
	return !r.needsService && !e.excused
}

func (r *reader) checkSQL(script string) {
	for script != "" {
		var statement string
		statement, script, _ = sql.Split(script)
		if _, err := sql.Parse(statement); err != nil {
			r.Errorf("%s\n%v", statement, err)
		}
	}
}

var (
	doricCommand = regexp.MustCompile(`(?:^|[ /])doric (\w+)([^|]*)`)
	longFlag     = regexp.MustCompile(`[ \[]--([\w-]+)`)
)

// checkCommand requires that the shell can read a command, and that doric has its flags.
func (r *reader) checkCommand(command string) {
	r.shell("bash -n", command)
	for _, call := range doricCommand.FindAllStringSubmatch(quoted.ReplaceAllString(command, ""), -1) {
		help := strings.ReplaceAll(r.shell(asDoric+`=1 "$TEST_BINARY" `+call[1]+" --help", ""), "[no-]", "")
		for _, flag := range longFlag.FindAllStringSubmatch(call[2], -1) {
			if !strings.Contains(help, "--"+flag[1]) && !strings.Contains(help, "--"+strings.TrimPrefix(flag[1], "no-")) {
				r.Errorf("doric %s has no flag --%s", call[1], flag[1])
			}
		}
	}
}

// shell returns the output of a script, which must succeed.
func (r *reader) shell(script, input string) string {
	binary, err := os.Executable()
	must(r.T, err)
	command := exec.CommandContext(r.Context(), "bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Stdin = r.dir, strings.NewReader(input)
	command.Env = append(append(os.Environ(), "TEST_BINARY="+binary, "no_proxy=*"), r.environment...)
	output, err := command.CombinedOutput()
	if err != nil {
		r.Fatalf("%s\n%s\n%v: %s", script, input, err, output)
	}
	return string(output)
}

// A request that fails may still be answered with status 200.
var failedReply = regexp.MustCompile(`(?i)"status": *"(fail|bad|label already)|"code": *[1-9]`)

func (r *reader) run(script, input string) {
	if r.replacements == nil {
		r.startNode()
	}
	replace := strings.NewReplacer(r.replacements...).Replace
	if output := r.shell(replace(script), replace(input)); failedReply.MatchString(output) {
		r.Fatalf("%s\n%s", script, output)
	}
}

// wrapper stands for doric on the PATH, and sends its clients to the test's node.
const wrapper = `#!/usr/bin/env bash
case $1 in
  sql) set -- "$@" --mysql %s ;;
  load | status) set -- "$@" --http %s ;;
esac
` + asDoric + `=1 exec "$TEST_BINARY" "$@"
`

func (r *reader) startNode() {
	if _, err := exec.LookPath("curl"); err != nil {
		r.Skip("the examples need curl")
	}
	own := r.TempDir()
	d := startDaemon(r.T, filepath.Join(own, "data"), "user_files_secure_path="+r.dir)
	repository, _ := filepath.Abs("../..")
	r.replacements = []string{"127.0.0.1:8040", d.http, "127.0.0.1:9030", d.mysql, "127.0.0.1:8070", d.flight, "/srv/files", r.dir}
	r.environment = []string{"PATH=" + own + string(filepath.ListSeparator) + os.Getenv("PATH"), "NODE=http://" + d.http, "REPOSITORY=" + repository}
	must(r.T, os.WriteFile(filepath.Join(own, "doric"), fmt.Appendf(nil, wrapper, d.mysql, d.http), 0o755))
	r.shell("doric sql 'CREATE DATABASE manual'", "")
	// Each line that the script writes to descriptor 3 is a word of the page, and then what stands for it here.
	if script, err := os.ReadFile(filepath.Join("testdata", "docs", r.page+".sh")); err == nil {
		r.replacements = append(r.replacements, strings.Fields(r.shell("exec 3>&1 >log 2>&1; trap 'cat log >&3' ERR\n"+string(script), ""))...)
	}
}
