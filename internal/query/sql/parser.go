package sql

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/doric-db/doric/column"
)

// Limits on one statement, all well above real use.
const (
	MaxLength     = 64 << 20
	MaxTokens     = 10_000_000
	MaxDepth      = 2000
	MaxListItems  = 16384 // In the lists whose items are compared with each other.
	MaxNameLength = 256
	MaxParams     = 65535 // The MySQL protocol counts them in 16 bits.
)

// ErrUnsupported marks valid Doris SQL that Doric does not run.
var ErrUnsupported = errors.New("not supported")

// Parse parses one statement, which may end in a semicolon.
func Parse(text string) (Statement, error) {
	s, _, err := ParsePrepared(text)
	return s, err
}

// ParsePrepared is Parse, and also counts the statement's parameters.
func ParsePrepared(text string) (s Statement, params int, err error) {
	s, err = parse(text, func(p *parser) Statement {
		s := p.statement()
		for p.accept(";") {
		}
		params = p.params
		return s
	})
	return s, params, err
}

// ParseExpr parses one expression.
func ParseExpr(text string) (Expr, error) { return parse(text, (*parser).expr) }

// ParseType parses a type, such as ARRAY<INT>.
func ParseType(text string) (column.Type, error) { return parse(text, (*parser).dataType) }

// ParseColumns parses a load's column list, such as "id, raw, day = to_date(raw)".
func ParseColumns(text string) ([]Assignment, error) { return parse(text, (*parser).loadColumns) }

// parser is a recursive-descent parser that never backs up. A method that meets
// a fault panics with an *Error, which parse recovers.
type parser struct {
	lastProperties Pos // Where the latest list of properties starts.

	text     string
	tok      token // The next token.
	lastEnd  int   // Where the token before it ended.
	tokens   int
	params   int
	depth    int // Of the node being parsed.
	deepest  int // Of any node under it so far.
	literals []Literal
	taken    *Literal    // One that was parsed before it was known to start an expression.
	settings []SetItem   // From hints.
	windows  []windowUse // Those that await their WINDOW clause.
}

func parse[T any](text string, rule func(*parser) T) (result T, err error) {
	if len(text) > MaxLength {
		return result, fmt.Errorf("the statement has %d bytes, and the limit is %d", len(text), MaxLength)
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = Locate(r, text)
		default:
			panic(r)
		}
	}()
	p := &parser{text: text}
	p.next()
	parsed := rule(p)
	if p.tok.kind != endToken {
		p.expected("the end of the statement")
	}
	p.resolveWindows(0, nil)
	return parsed, nil
}

func (p *parser) fail(pos Pos, format string, args ...any) {
	panic(&Error{Pos: pos, Syntax: true, Err: fmt.Errorf(format, args...)})
}

func (p *parser) unsupported(what string) {
	panic(&Error{Pos: p.tok.pos, Err: fmt.Errorf("%s is %w", what, ErrUnsupported)})
}

// refuse fails by name if one of the phrases comes next.
func (p *parser) refuse(phrases ...string) {
	for _, phrase := range phrases {
		if p.at(phrase) {
			p.unsupported(strings.TrimSuffix(phrase, " ("))
		}
	}
}

func (p *parser) expected(what string) {
	found := fmt.Sprintf("%.40q", p.tok.text)
	switch p.tok.kind {
	case endToken:
		found = "the end of the statement"
	case stringToken:
		found = "a string" // It may be a secret.
	}
	p.fail(p.tok.pos, "expected %s, found %s", what, found)
}

// next returns the next token and moves past it.
func (p *parser) next() token {
	t := p.tok
	p.lastEnd = t.end()
	p.tok = scan(p.text, p.lastEnd)
	if p.tok.kind == unclosedToken {
		p.fail(p.tok.pos, "expected the end of the quote or comment that starts here")
	}
	if p.tokens++; p.tokens > MaxTokens {
		p.fail(p.tok.pos, "the statement has more than %d tokens", MaxTokens)
	}
	return t
}

// peek returns the token after the next.
func (p *parser) peek() token { return scan(p.text, p.tok.end()) }

// since returns the text from pos to the end of the last token taken.
func (p *parser) since(pos Pos) string { return p.text[pos:p.lastEnd] }

// at reports whether a phrase comes next: words and symbols with a space between them.
func (p *parser) at(phrase string) bool {
	for t := p.tok; ; t = scan(p.text, t.end()) {
		n := len(t.text)
		if n > len(phrase) || !t.is(phrase[:n]) {
			return false
		}
		if n == len(phrase) {
			return true
		}
		if phrase[n] != ' ' {
			return false
		}
		phrase = phrase[n+1:]
	}
}

// accept moves past a phrase if it comes next.
func (p *parser) accept(phrase string) bool {
	if len(phrase) == 1 { // A symbol, which is what long statements are full of.
		found := p.tok.text == phrase
		if found {
			p.next()
		}
		return found
	}
	if !p.at(phrase) {
		return false
	}
	for range 1 + strings.Count(phrase, " ") {
		p.next()
	}
	return true
}

// acceptAny moves past the first of the phrases that comes next and returns it, or returns "".
func (p *parser) acceptAny(phrases ...string) string {
	if i := slices.IndexFunc(phrases, p.accept); i >= 0 {
		return phrases[i]
	}
	return ""
}

// expect is acceptAny when one of the phrases must come.
func (p *parser) expect(phrases ...string) string {
	found := p.acceptAny(phrases...)
	if found == "" {
		p.expected(`"` + strings.Join(phrases, `" or "`) + `"`)
	}
	return found
}

// descend starts a node; the caller passes its result to ascend at the node's end.
func (p *parser) descend() (outer int) {
	outer, p.deepest = p.deepest, p.depth
	p.depth++
	p.wrap()
	return outer
}

func (p *parser) ascend(outer int) {
	p.depth--
	p.deepest = max(p.deepest, outer)
}

// wrap notes that what was parsed so far goes one level down, as the left of a chain does.
func (p *parser) wrap() {
	if p.deepest++; p.deepest > MaxDepth {
		p.fail(p.tok.pos, "the statement is nested more than %d deep", MaxDepth)
	}
}

// list parses items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// shortList is list for at most MaxListItems.
func shortList[T any](p *parser, item func() T) []T {
	n := 0
	return list(p, func() T {
		n++
		p.checkListLength(n)
		return item()
	})
}

func (p *parser) checkListLength(n int) {
	if n > MaxListItems {
		p.fail(p.tok.pos, "the list has more than %d items", MaxListItems)
	}
}

// group parses a list in parentheses.
func group[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.closeList(")")
	return items
}

func (p *parser) closeList(bracket string) {
	if !p.accept(bracket) {
		p.expected(`"," or "` + bracket + `"`)
	}
}

// wordSet is a set of keywords.
type wordSet map[string]bool

func words(s string) wordSet {
	set := wordSet{}
	for w := range strings.FieldsSeq(s) {
		set[w] = true
	}
	return set
}

func (s wordSet) has(t token) bool { return t.kind == wordToken && s[strings.ToLower(t.text)] }

var (
	// reserved words are names only in backticks, or after a point.
	reserved = words(`and as asc between by case cross desc distinct div else except exists false for from group
		having in inner intersect into is join left like limit not null on or order regexp right rlike select set
		then true union using values when where with xor`)
	// clauseWords are names, but an alias only after AS.
	clauseWords = words(`full lateral minus natural offset partition partitions qualify straight_join tablesample
		tablet window`)
)

func (p *parser) atName() bool {
	return p.tok.kind == quotedToken || p.tok.kind == wordToken && !reserved.has(p.tok)
}

func (p *parser) name() string {
	if !p.atName() {
		p.expected("a name")
	}
	return p.anyName()
}

// anyName is name where a reserved word can mean nothing else.
func (p *parser) anyName() string {
	t := p.tok
	name := t.text
	switch t.kind {
	case quotedToken, stringToken:
		name = unquote(t)
	case wordToken:
	default:
		p.expected("a name")
	}
	if name == "" || len(name) > MaxNameLength || !utf8.ValidString(name) || strings.Contains(name, "\x00") {
		p.fail(t.pos, "expected a name of 1 to %d bytes of UTF-8", MaxNameLength)
	}
	p.next()
	return strings.Clone(name) // It may be stored, and must not pin a long statement.
}

// word returns the next word in lower case.
func (p *parser) word(what string) string {
	if p.tok.kind != wordToken && p.tok.kind != stringToken {
		p.expected(what)
	}
	return strings.ToLower(p.anyName())
}

func (p *parser) names() []string {
	names := group(p, p.name)
	p.checkListLength(len(names))
	return names
}

// catalog is the only catalog. Doris's tools write it before a database's name.
const catalog = "internal"

func (p *parser) tableName() TableName {
	n := TableName{Pos: p.tok.pos, Name: p.name()}
	if p.accept(".") {
		n.Database, n.Name = n.Name, p.anyName()
		if n.Database == catalog && p.accept(".") {
			n.Database, n.Name = n.Name, p.anyName()
		}
	}
	return n
}

func (p *parser) databaseName() string {
	name := p.name()
	if name == catalog && p.accept(".") {
		return p.anyName()
	}
	return name
}

func (p *parser) string() string {
	if p.tok.kind != stringToken {
		p.fail(p.tok.pos, "expected a string in quotes") // What is there may be a secret.
	}
	if !utf8.ValidString(p.tok.text) {
		p.fail(p.tok.pos, "expected a string of UTF-8")
	}
	return unquote(p.next())
}

// integer parses a whole number from low to high.
func (p *parser) integer(low, high int) int {
	n, err := strconv.Atoi(p.tok.text)
	if p.tok.kind != integerToken || err != nil || n < low || n > high {
		p.expected(fmt.Sprintf("a number from %d to %d", low, high))
	}
	p.next()
	return n
}

func (p *parser) id() uint64 {
	n, err := strconv.ParseUint(p.tok.text, 10, 64)
	if err != nil {
		p.expected("an ID")
	}
	p.next()
	return n
}

// constant parses a string, a number or a truth value, and returns its text.
func (p *parser) constant() string {
	if word := p.acceptAny("TRUE", "FALSE"); word != "" {
		return strings.ToLower(word)
	}
	if p.tok.kind == stringToken {
		return p.string()
	}
	pos, l := p.tok.pos, p.literal()
	if l == nil || l.Kind == NullLiteral || l.Kind == BinaryLiteral {
		p.fail(pos, "expected a string or a number")
	}
	return l.Text
}

// properties parses ("key" = "value", ..).
func (p *parser) properties() Properties {
	properties := Properties{}
	p.lastProperties = p.tok.pos
	p.expect("(")
	for !p.at(")") {
		pos, key := p.tok.pos, p.word("a property")
		if _, again := properties[key]; again {
			p.fail(pos, "property %q is given twice", key)
		}
		p.expect("=")
		properties[key] = p.constant()
		if !p.accept(",") {
			break
		}
	}
	p.closeList(")")
	return properties
}

func (p *parser) optionalProperties() Properties {
	if p.accept("PROPERTIES") {
		return p.properties()
	}
	return nil
}

func (p *parser) optionalComment() string {
	if !p.accept("COMMENT") {
		return ""
	}
	p.accept("=")
	return p.string()
}

// partitionNames parses PARTITION p or PARTITION[S] (p, q), if that comes next.
func (p *parser) partitionNames() []string {
	switch {
	case p.acceptAny("PARTITION", "PARTITIONS") == "":
		return nil
	case p.at("("):
		return p.names()
	default:
		return []string{p.name()}
	}
}
