package main

import (
	"regexp"
	"strings"
)

// example is a block of code in a page of the manual.
type example struct {
	language, text string
	// excused is set by a line <!-- not run: reason --> before the block.
	excused bool
}

var (
	codeBlock = regexp.MustCompile("(?m)^(<!-- not run: .+ -->\n+)?(?:```(\\w*)\n((?s:.*?))^```|\n((?:    .*\n\n?)+))")
	// An indented block says what it is by its first word.
	shellWord = regexp.MustCompile(`^(doric|curl|printf|echo|cat|zcat|gzip|go|docker|mariadb|mysql) `)
	sqlWord   = regexp.MustCompile(`^(SELECT|WITH|CREATE|ALTER|DROP|INSERT|UPDATE|DELETE|SHOW|DESC|EXPLAIN|SET|LOAD|ADMIN|BACKUP|RESTORE) `)
	// With one of these it gives a statement's grammar, and is no example.
	optionalPart = regexp.MustCompile(` \[[A-Za-z]`)
)

func examplesOf(page string) (examples []example) {
	for _, match := range codeBlock.FindAllStringSubmatch(page, -1) {
		e := example{language: match[2], text: match[3], excused: match[1] != ""}
		if indented := match[4]; indented != "" {
			e.text = strings.ReplaceAll(indented[4:], "\n    ", "\n")
		}
		switch {
		case e.language == "bash", e.language == "" && shellWord.MatchString(e.text):
			e.language = "sh"
		case e.language == "" && sqlWord.MatchString(e.text) && !optionalPart.MatchString(e.text):
			e.language = "sql"
		}
		examples = append(examples, e)
	}
	return examples
}

// commandsOf cuts a script into commands, each with its continuation lines.
func commandsOf(script string) (commands []string) {
	command := ""
	for line := range strings.Lines(script) {
		command += line
		trimmed := strings.TrimSpace(command)
		_, marker, hasDocument := strings.Cut(strings.SplitN(trimmed, "\n", 2)[0], "<<")
		if hasDocument && !strings.HasSuffix(trimmed, "\n"+strings.Trim(marker, `'" `)) ||
			strings.HasSuffix(trimmed, `\`) || strings.HasSuffix(trimmed, "|") || strings.ContainsAny(quoted.ReplaceAllString(trimmed, ""), `'"`) {
			continue
		}
		if command = ""; trimmed != "" && trimmed[0] != '#' {
			commands = append(commands, trimmed)
		}
	}
	return commands
}

var (
	quoted = regexp.MustCompile(`'[^']*'|"[^"]*"|(?m)(^| )#.*`)
	// The test has its own node, and runs only the commands that make input or talk to that.
	clientCommand = regexp.MustCompile(`^(doric (load|sql|status|version)|curl|printf|echo|cat|zcat|gzip)\b`)
	ownAddress    = regexp.MustCompile(`(\w+://)?127\.0\.0\.1:(8040|9030|8070)|file:///`)
	otherService  = regexp.MustCompile(`(?i)://|[a-z][\w.-]*:\d{4}|\d+\.\d+\.\d+\.\d+|s3|kafka|clone|spark`)
)

// needsOtherService errs toward yes, since a test must reach nothing but what it started.
func needsOtherService(text string) bool {
	return otherService.MatchString(strings.ReplaceAll(ownAddress.ReplaceAllString(text, ""), "txn_id:", ""))
}
