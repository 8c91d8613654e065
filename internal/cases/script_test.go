package cases

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// record is one step of a script.
type record struct {
	line       int
	command    string // Its first line.
	body, want []string
}

func readScript(t *testing.T, path string) (records []record) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines, next := strings.Split(string(data), "\n"), 0
	until := func(end string) (taken []string) {
		for ; next < len(lines) && lines[next] != end; next++ {
			taken = append(taken, lines[next])
		}
		next++
		return taken
	}
	for next < len(lines) {
		r := record{line: next + 1, command: lines[next]}
		switch next++; {
		case r.command == "" || r.command[0] == '#':
			continue
		case r.command == "query" || strings.HasPrefix(r.command, "load "):
			r.body, r.want = until("----"), until("")
		default:
			r.body = until("")
		}
		records = append(records, r)
	}
	return records
}

var shellWord = regexp.MustCompile(`(?:'[^']*'|[^' ])+`)

func shellWords(s string) []string {
	words := shellWord.FindAllString(s, -1)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "'", "")
	}
	return words
}
