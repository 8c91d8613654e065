package sql

import (
	"slices"
	"strings"
)

var escaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)

func enclose(s, quote string) string {
	return quote + strings.ReplaceAll(s, quote, quote+quote) + quote
}

// QuoteString returns the literal that means s.
func QuoteString(s string) string { return enclose(escaper.Replace(s), "'") }

// DoubleQuote is QuoteString in the quotes that properties are written in.
func DoubleQuote(s string) string { return enclose(escaper.Replace(s), `"`) }

// QuoteName returns the identifier that means name.
func QuoteName(name string) string { return enclose(name, "`") }

// unquote returns the value of a string token or a quoted name.
func unquote(t token) string {
	quote, body := t.text[0], t.text[1:len(t.text)-1]
	if t.kind == quotedToken {
		return strings.ReplaceAll(body, "``", "`")
	}
	if strings.IndexByte(body, '\\') < 0 && strings.IndexByte(body, quote) < 0 {
		return body
	}
	var b strings.Builder
	b.Grow(len(body))
	for i := 0; i < len(body); i++ {
		c := body[i]
		switch c {
		case quote:
			i++
		case '\\':
			i++
			c = body[i]
			if k := strings.IndexByte("0bnrtZ", c); k >= 0 {
				c = "\x00\b\n\r\t\x1a"[k]
			} else if c == '%' || c == '_' {
				b.WriteByte('\\') // Left for LIKE to see.
			}
		}
		b.WriteByte(c)
	}
	return b.String()
}

// secretWords are the signs of a secret. Any URL may have one in it.
var secretWords = []string{"identified", "password", "secret", "token", "_key", ".key", "jaas", "://", "endpoint"}

func mayHoldSecret(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(lower, word) })
}

// Redact returns text with every string hidden if it might hold a password or a key, so that
// it can be logged or shown. So is a secret that lacks its quotes. The text need not parse.
func Redact(text string) string {
	if !mayHoldSecret(text) {
		return text
	}
	var b strings.Builder
	var name, link string // The two tokens before.
	copied := 0
	for t := scan(text, 0); t.kind != endToken; t = scan(text, t.end()) {
		isValue := (link == "=" || strings.EqualFold(link, "BY")) && mayHoldSecret(name)
		if t.kind == stringToken || t.kind == unclosedToken || isValue {
			b.WriteString(text[copied:t.pos])
			b.WriteString("'***'")
			copied = t.end()
		}
		name, link = link, t.text
	}
	b.WriteString(text[copied:])
	return b.String()
}
