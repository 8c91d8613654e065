package sql

import "strings"

// Binding powers, loosest first, as in MySQL.
const (
	orPower = 1 + iota
	xorPower
	andPower
	notPower
	comparePower
	bitOrPower
	bitAndPower
	shiftPower
	addPower
	multiplyPower
	bitXorPower
	unaryPower
)

type infix struct {
	op    Op // Empty for a predicate with syntax of its own.
	power int
}

var infixes = map[string]infix{
	"or": {Or, orPower}, "||": {Or, orPower}, "xor": {Xor, xorPower}, "and": {And, andPower}, "&&": {And, andPower},
	"=": {Equal, comparePower}, "<=>": {NullSafeEqual, comparePower}, "<>": {NotEqual, comparePower},
	"!=": {NotEqual, comparePower}, "<": {Less, comparePower}, "<=": {LessEqual, comparePower},
	">": {Greater, comparePower}, ">=": {GreaterEqual, comparePower},
	"is": {"", comparePower}, "not": {"", comparePower}, "in": {"", comparePower}, "between": {"", comparePower},
	"like": {"", comparePower}, "regexp": {"", comparePower}, "rlike": {"", comparePower},
	"|": {BitOr, bitOrPower}, "&": {BitAnd, bitAndPower}, "<<": {ShiftLeft, shiftPower},
	"+": {Plus, addPower}, "-": {Minus, addPower},
	"*": {Times, multiplyPower}, "/": {Divide, multiplyPower}, "%": {Modulo, multiplyPower},
	"div": {IntDivide, multiplyPower}, "mod": {Modulo, multiplyPower}, "^": {BitXor, bitXorPower},
}

// infix returns the operator that comes next, with power 0 if none does.
func (p *parser) infix() infix {
	switch t := p.tok; {
	case t.is(",") || t.is(")"):
		return infix{}
	case t.is(">") && strings.HasPrefix(p.text[t.pos:], ">>"):
		return infix{ShiftRight, shiftPower}
	case t.kind == wordToken || t.kind == symbolToken:
		return infixes[strings.ToLower(t.text)]
	default:
		return infix{}
	}
}

func (p *parser) expr() Expr { return p.exprFrom(orPower) }

func (p *parser) exprAfter(phrase string) Expr {
	if p.accept(phrase) {
		return p.expr()
	}
	return nil
}

// exprFrom parses an expression whose operators bind at least as tightly as power.
func (p *parser) exprFrom(power int) Expr {
	outer := p.descend()
	left := p.prefixed()
	for next := p.infix(); next.power >= power; next = p.infix() {
		p.wrap()
		pos := p.tok.pos
		switch next.op {
		case "":
			left = p.predicate(left)
		case And, Or:
			terms := []Expr{left}
			for p.infix() == next {
				p.next()
				terms = append(terms, p.exprFrom(next.power+1))
			}
			left = &Logical{pos, next.op, terms}
		case ShiftRight:
			p.next()
			fallthrough
		default:
			p.next()
			p.refuse("ANY (", "SOME (", "ALL (")
			left = &Binary{pos, next.op, left, p.exprFrom(next.power + 1)}
		}
	}
	p.ascend(outer)
	return left
}

func negatedIf(not bool, x Expr) Expr {
	if not {
		return &Unary{x.Position(), Not, x}
	}
	return x
}

func (p *parser) predicate(x Expr) Expr {
	pos := p.tok.pos
	if p.accept("IS") {
		not := p.accept("NOT")
		switch word := p.expect("NULL", "UNKNOWN", "TRUE", "FALSE", "DISTINCT FROM"); word {
		case "NULL", "UNKNOWN":
			return &IsNull{pos, x, not}
		case "DISTINCT FROM":
			return negatedIf(!not, &Binary{pos, NullSafeEqual, x, p.exprFrom(bitOrPower)})
		default: // Not makes a truth value of any number.
			return negatedIf(not, &Binary{pos, NullSafeEqual, &Unary{pos, Not, x}, truth(pos, word == "FALSE")})
		}
	}
	not := p.accept("NOT")
	switch p.expect("IN", "BETWEEN", "LIKE", "REGEXP", "RLIKE") {
	case "IN":
		in := &In{Pos: pos, X: x, Not: not}
		in.List, in.Query = p.listOrQuery()
		return in
	case "BETWEEN":
		low := p.exprFrom(bitOrPower)
		p.expect("AND")
		return &Between{pos, x, low, p.exprFrom(bitOrPower), not}
	case "LIKE":
		like := call(pos, "like", x, p.exprFrom(bitOrPower))
		if p.accept("ESCAPE") {
			like.Args = append(like.Args, p.exprFrom(unaryPower))
		}
		return negatedIf(not, like)
	default:
		return negatedIf(not, call(pos, "regexp", x, p.exprFrom(bitOrPower)))
	}
}

// listOrQuery parses expressions, or a query, in parentheses.
func (p *parser) listOrQuery() ([]Expr, *Query) {
	p.expect("(")
	if p.atQuery() {
		return nil, p.closeQuery(nil)
	}
	items := list(p, p.expr)
	if first, ok := items[0].(*Subquery); ok && len(items) == 1 {
		return nil, p.closeQuery(first.Query)
	}
	p.closeList(")")
	return items, nil
}

func (p *parser) prefixed() Expr {
	pos := p.tok.pos
	if l := p.taken; l != nil {
		p.taken = nil
		return p.suffixed(l)
	}
	if l := p.literal(); l != nil {
		return p.suffixed(l)
	}
	switch {
	case p.accept("NOT"):
		return &Unary{pos, Not, p.exprFrom(notPower)}
	case p.accept("!"):
		return &Unary{pos, Not, p.exprFrom(unaryPower)}
	case p.accept("-"):
		return &Unary{pos, Minus, p.exprFrom(unaryPower)}
	case p.accept("~"):
		return &Unary{pos, BitNot, p.exprFrom(unaryPower)}
	case p.accept("+"):
		return p.exprFrom(unaryPower)
	default:
		return p.suffixed(p.primary())
	}
}

// suffixed parses the subscripts, fields and JSON paths after x.
func (p *parser) suffixed(x Expr) Expr {
	for !p.tok.is(",") {
		switch pos := p.tok.pos; {
		case p.accept("["):
			x = call(pos, "element_at", x, p.expr())
			p.expect("]")
		case !p.at(". *") && p.accept("."):
			x = call(pos, "struct_element", x, text(pos, p.anyName()))
		case p.accept("->"):
			x = call(pos, "json_extract", x, text(pos, p.string()))
		case p.accept("->>"):
			x = call(pos, "json_extract_string", x, text(pos, p.string()))
		case p.at("COLLATE"):
			if name := strings.ToLower(p.peek().text); strings.Contains(name, "_ci") {
				p.unsupported("a collation that ignores letter case")
			}
			p.next()
			p.anyName()
		default:
			return x
		}
		p.wrap()
	}
	return x
}

func call(pos Pos, name string, args ...Expr) *Call { return &Call{Pos: pos, Name: name, Args: args} }

func (p *parser) primary() Expr {
	pos := p.tok.pos
	switch {
	case p.tok.kind == wordToken:
		if x := p.keywordExpr(); x != nil {
			return x
		}
		if p.peek().is("(") && (!reserved.has(p.tok) || reservedFunctions.has(p.tok)) {
			return p.call()
		}
	case p.at("("):
		switch items, query := p.listOrQuery(); {
		case query != nil:
			return &Subquery{pos, query}
		case len(items) == 1:
			return items[0]
		default:
			p.checkListLength(len(items))
			return &Tuple{pos, items}
		}
	case p.at("?"):
		return p.param()
	case p.at("@@"), p.at("@"):
		v := p.variable()
		return &v
	case p.accept("["):
		return call(pos, "array", p.exprsUntil("]")...)
	case p.accept("{"):
		return p.mapOrStruct(pos)
	}
	if !p.atName() {
		p.expected("an expression")
	}
	name := &Name{pos, []string{p.anyName()}}
	for !p.at(". *") && p.accept(".") {
		name.Parts = append(name.Parts, p.anyName())
		p.wrap() // Each may be a field of the one before.
	}
	return name
}

func (p *parser) exprsUntil(bracket string) []Expr {
	if p.accept(bracket) {
		return nil
	}
	items := list(p, p.expr)
	p.closeList(bracket)
	return items
}

func (p *parser) mapOrStruct(pos Pos) Expr {
	c := call(pos, "map")
	if p.accept("}") {
		return c
	}
	for more := true; more; more = p.accept(",") {
		c.Args = append(c.Args, p.expr())
		if len(c.Args) == 1 && !p.at(":") {
			c.Name = "struct"
		}
		if c.Name == "map" {
			p.expect(":")
			c.Args = append(c.Args, p.expr())
		}
	}
	p.closeList("}")
	return c
}

func (p *parser) param() Expr {
	if p.params++; p.params > MaxParams {
		p.fail(p.tok.pos, "the statement has more than %d parameters", MaxParams)
	}
	return &Param{p.next().pos, p.params - 1}
}

func (p *parser) variable() Variable {
	v := Variable{Pos: p.tok.pos}
	if p.expect("@@", "@") == "@" {
		v.Scope = UserScope
	} else if p.acceptAny("GLOBAL .", "SESSION .", "LOCAL .") == "GLOBAL ." {
		v.Scope = GlobalScope
	}
	v.Name = strings.ToLower(p.anyName())
	return v
}

func (p *parser) caseExpr(pos Pos) Expr {
	c := &Case{Pos: pos}
	if !p.at("WHEN") {
		c.Operand = p.expr()
	}
	p.expect("WHEN")
	for more := true; more; more = p.accept("WHEN") {
		condition := p.expr()
		p.expect("THEN")
		c.Whens = append(c.Whens, When{condition, p.expr()})
	}
	c.Else = p.exprAfter("ELSE")
	p.expect("END")
	return c
}
