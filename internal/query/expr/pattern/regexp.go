package pattern

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
)

// Regexp is a regular expression in RE2 syntax, where a dot matches a newline. It serves one goroutine.
//
// An automaton says whether there is a match. Plain backtracking says where, several times
// faster than the library if it needs only a few steps for each byte. The library gets the rest.
type Regexp struct {
	library   *regexp.Regexp
	automaton *automaton
	backtracker
	searcher
	slow bool
}

// mostSteps bounds a pattern and its program, each step of which takes a table in every worker.
const mostSteps = 100_000

var errTooLarge = fmt.Errorf("the pattern, with its repeats written out, is longer than the limit of %d", mostSteps)

// NewRegexp compiles a regular expression.
func NewRegexp(source []byte) (*Regexp, error) {
	if len(source) > mostSteps {
		return nil, errTooLarge
	}
	tree, err := syntax.Parse(string(source), syntax.Perl|syntax.DotNL)
	if err != nil {
		return nil, fmt.Errorf("bad pattern: %w", err)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, fmt.Errorf("bad pattern: %w", err)
	}
	if len(program.Inst) > mostSteps {
		return nil, errTooLarge
	}
	r := &Regexp{}
	if r.library, err = regexp.Compile("(?s)" + string(source)); err != nil {
		return nil, fmt.Errorf("bad pattern: %w", err)
	}
	r.automaton = newAutomaton(program)
	r.backtracker, r.searcher = newBacktracker(program, r.Groups()), newSearcher(requiredLiterals(tree))
	return r, nil
}

// requiredLiterals returns some literals that are part of every match.
func requiredLiterals(tree *syntax.Regexp) (literals [][]byte) {
	switch {
	case tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0:
		if literal := []byte(string(tree.Rune)); !bytes.ContainsRune(literal, utf8.RuneError) {
			return [][]byte{literal}
		}
	case tree.Op == syntax.OpConcat, tree.Op == syntax.OpCapture, tree.Op == syntax.OpPlus, tree.Op == syntax.OpRepeat && tree.Min > 0:
		for _, part := range tree.Sub {
			literals = append(literals, requiredLiterals(part)...)
		}
	}
	return literals
}

// Groups returns the number of capturing groups.
func (r *Regexp) Groups() int { return r.library.NumSubexp() }

// Narrow removes from mask the rows of v, which is not coded, in which there is no match.
func (r *Regexp) Narrow(v *column.Vector, mask column.Mask) {
	r.narrow(v, mask)
	mask.Keep(func(i int) bool { return r.Match(v.Bytes(i)) })
}

// Match reports whether there is a match anywhere in text.
func (r *Regexp) Match(text []byte) bool {
	if len(r.prefix) > 0 && !r.automaton.hasContext {
		text = text[max(0, bytes.Index(text, r.prefix)):]
	}
	return r.automaton.match(text)
}

// mayMatch asks the automaton first, once backtracking has proved slow on some text.
func (r *Regexp) mayMatch(text []byte) bool {
	r.slow = r.slow || r.exhausted()
	return !r.slow || r.Match(text)
}

// Find returns the start and end of the first match and then of each group, -1
// for one that took no part, or else nil. They last until the next call.
func (r *Regexp) Find(text []byte) []int {
	if !r.mayMatch(text) {
		return nil
	}
	if r.allow(text); r.search(text, 0) {
		return r.captures
	}
	if r.exhausted() {
		return r.library.FindSubmatchIndex(text)
	}
	return nil
}

// FindAll calls visit with what Find would return for each match in turn.
func (r *Regexp) FindAll(text []byte, visit func(captures []int)) {
	if !r.mayMatch(text) {
		return
	}
	r.allow(text)
	visited, previousEnd := 0, -1
	for at := 0; at <= len(text) && r.search(text, at); {
		start, end := r.captures[0], r.captures[1]
		if end > start || start != previousEnd { // An empty match does not count right after another.
			visit(r.captures)
			visited++
		}
		if previousEnd = end; end > at {
			at = end
		} else {
			_, size := utf8.DecodeRune(text[at:])
			at += max(size, 1)
		}
	}
	if r.exhausted() {
		for _, captures := range r.library.FindAllSubmatchIndex(text, -1)[visited:] {
			visit(captures)
		}
	}
}
