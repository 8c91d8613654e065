package sql

import "strings"

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // In backticks.
	stringToken
	integerToken
	decimalToken
	floatToken
	hexToken
	symbolToken
	unclosedToken // A string, quoted name or comment that runs to the end.
)

// token is a piece of the text as written, quotes included.
type token struct {
	kind tokenKind
	pos  Pos
	text string
}

func (t token) end() int { return int(t.pos) + len(t.text) }

// is reports whether t is the symbol s, or the word s (given in upper case) in any letter case.
func (t token) is(s string) bool {
	// No other kind of token can be spelt like a word or a symbol.
	return len(t.text) == len(s) && (t.text == s || strings.EqualFold(t.text, s))
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isWordByte(c byte) bool {
	return c|0x20-'a' < 26 || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

func skipWhile(text string, i int, test func(byte) bool) int {
	for i < len(text) && test(text[i]) {
		i++
	}
	return i
}

// skipSpace returns the offset of the first byte from i on that is not space or a whole comment.
func skipSpace(text string, i int) int {
	for i < len(text) {
		switch c := text[i]; {
		case c == ' ' || c-'\t' <= '\r'-'\t':
			i++
		case c == '#', c == '-' && strings.HasPrefix(text[i:], "--"):
			line, _, _ := strings.Cut(text[i:], "\n")
			i += len(line)
		case c == '/' && strings.HasPrefix(text[i:], "/*"):
			n := strings.Index(text[i+2:], "*/")
			if n < 0 {
				return i
			}
			i += n + 4
		default:
			return i
		}
	}
	return i
}

// scan returns the first token at or after offset i.
func scan(text string, i int) token {
	i = skipSpace(text, i)
	if i == len(text) {
		return token{pos: Pos(i)}
	}
	kind, n := measure(text[i:], i > 0 && (isWordByte(text[i-1]) || text[i-1] == '`'))
	return token{kind, Pos(i), text[i : i+n]}
}

// longSymbols has the longer of two symbols first. It lacks ">>", which also closes two types.
var longSymbols = [...]string{"<=>", "->>", "<=", ">=", "<>", "!=", "<<", "&&", "||", ":=", "->", "@@"}

// measure returns the kind and length of the token that s starts with. Straight
// after a name, a point qualifies it and starts no number.
func measure(s string, afterName bool) (tokenKind, int) {
	switch c := s[0]; {
	case c == ',' || c == '(' || c == ')':
		return symbolToken, 1
	case c == '\'' || c == '"':
		return measureQuoted(s, 0, stringToken)
	case c == '`':
		return measureQuoted(s, 0, quotedToken)
	case isDigit(c), c == '.' && !afterName && len(s) > 1 && isDigit(s[1]):
		return measureNumber(s)
	case c|0x20 == 'x' && len(s) > 1 && s[1] == '\'':
		return measureQuoted(s, 1, hexToken)
	case isWordByte(c):
		return wordToken, skipWhile(s, 1, isWordByte)
	case strings.HasPrefix(s, "/*"):
		return unclosedToken, len(s)
	}
	for _, symbol := range longSymbols {
		if strings.HasPrefix(s, symbol) {
			return symbolToken, len(symbol)
		}
	}
	return symbolToken, 1
}

func measureQuoted(s string, open int, kind tokenKind) (tokenKind, int) {
	quote := s[open]
	for i := open + 1; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && kind == stringToken, c == quote && i+1 < len(s) && s[i+1] == quote:
			i++
		case c == quote:
			return kind, i + 1
		}
	}
	return unclosedToken, len(s)
}

func measureNumber(s string) (tokenKind, int) {
	kind, n := integerToken, skipWhile(s, 0, isDigit)
	if n < len(s) && s[n] == '.' {
		kind, n = decimalToken, skipWhile(s, n+1, isDigit)
	}
	if n+1 < len(s) && s[n]|0x20 == 'e' {
		digits := n + 1
		if s[digits] == '+' || s[digits] == '-' {
			digits++
		}
		if end := skipWhile(s, digits, isDigit); end > digits {
			kind, n = floatToken, end
		}
	}
	if kind != integerToken || n == len(s) || !isWordByte(s[n]) {
		return kind, n
	}
	n = skipWhile(s, n, isWordByte)
	if n > 2 && s[:2] == "0x" && strings.Trim(s[2:n], "0123456789abcdefABCDEF") == "" {
		return hexToken, n
	}
	return wordToken, n // Names may start with digits.
}

// Split cuts text after its first statement. It returns an empty rest if only
// space and comments follow, and reports whether a semicolon ended the statement.
func Split(text string) (first, rest string, ended bool) {
	if !strings.Contains(text, ";") {
		return text, "", false
	}
	for t := scan(text, 0); t.kind != endToken; t = scan(text, t.end()) {
		if t.is(";") {
			if scan(text, t.end()).kind != endToken {
				rest = text[t.end():]
			}
			return text[:t.pos], rest, true
		}
	}
	return text, "", false
}

// Verb returns a statement's first word or symbol in upper case, or "" if it has only space and comments.
func Verb(text string) string { return strings.ToUpper(scan(text, 0).text) }
