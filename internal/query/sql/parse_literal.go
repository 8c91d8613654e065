package sql

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

func text(pos Pos, s string) *Literal { return &Literal{pos, StringLiteral, s} }

func truth(pos Pos, b bool) *Literal {
	if b {
		return &Literal{pos, BoolLiteral, "1"}
	}
	return &Literal{pos, BoolLiteral, "0"}
}

func isNumber(t token) bool { return t.kind >= integerToken && t.kind <= floatToken }

// literal parses a number, a string, a truth value or NULL if one comes next.
func (p *parser) literal() *Literal {
	l := Literal{Pos: p.tok.pos}
	switch t := p.tok; {
	case isNumber(t):
		l.Kind, l.Text = IntegerLiteral+LiteralKind(t.kind-integerToken), p.next().text
	case t.is("-") && isNumber(p.peek()):
		p.next()
		t = p.next()
		l.Kind, l.Text = IntegerLiteral+LiteralKind(t.kind-integerToken), p.since(l.Pos)
		if t.pos > l.Pos+1 {
			l.Text = "-" + t.text
		}
	case t.kind == stringToken:
		if l.Kind, l.Text = StringLiteral, unquote(p.next()); !utf8.ValidString(l.Text) {
			l.Kind = BinaryLiteral
		}
	case t.kind == hexToken:
		l.Kind, l.Text = BinaryLiteral, p.hexBytes()
	case t.is("NULL"):
		p.next()
	case t.is("TRUE"), t.is("FALSE"):
		l = *truth(l.Pos, p.next().is("TRUE"))
	default:
		return nil
	}
	// A long INSERT is mostly literals, so they are allocated in ever larger runs.
	if len(p.literals) == cap(p.literals) {
		p.literals = make([]Literal, 0, min(2*cap(p.literals)+2, 1024))
	}
	p.literals = append(p.literals, l)
	return &p.literals[len(p.literals)-1]
}

func (p *parser) hexBytes() string {
	digits := strings.TrimSuffix(p.tok.text[2:], "'")
	if p.tok.text[0] == '0' && len(digits)%2 == 1 {
		digits = "0" + digits
	}
	b, err := hex.DecodeString(digits)
	if err != nil {
		p.expected("pairs of hexadecimal digits")
	}
	p.next()
	return string(b)
}
