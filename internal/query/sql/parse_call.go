package sql

import (
	"strings"

	"github.com/doric-db/doric/column"
)

var (
	reservedFunctions = words("left right like regexp")
	// bareFunctions are called without parentheses.
	bareFunctions = words("current_date current_time current_timestamp current_user localtime localtimestamp")
	timeUnits     = words("year quarter month week day hour minute second millisecond microsecond")
	textPrefixes  = words("n _utf8 _utf8mb3 _utf8mb4")
)

// keywordExpr parses an expression that the next word introduces, if it introduces one.
func (p *parser) keywordExpr() Expr {
	pos, after := p.tok.pos, p.peek()
	switch {
	case p.accept("CASE"):
		return p.caseExpr(pos)
	case p.accept("EXISTS ("):
		return &Exists{pos, p.closeQuery(nil)}
	case p.at("INTERVAL") && startsOperand(after):
		p.next()
		return &Interval{pos, p.exprFrom(bitOrPower), p.timeUnit()}
	case p.accept("ARRAY ["):
		return call(pos, "array", p.exprsUntil("]")...)
	case bareFunctions.has(p.tok) && !after.is("("):
		return call(pos, p.word("a function"))
	case after.kind != stringToken:
		return nil
	case p.accept("DATE"):
		return &Cast{Pos: pos, X: p.literal(), Type: column.Of(column.Date)}
	case p.accept("TIMESTAMP"), p.accept("DATETIME"):
		l := p.literal()
		_, fraction, _ := strings.Cut(l.Text, ".")
		return &Cast{Pos: pos, X: l, Type: column.DateTimeOf(min(skipWhile(fraction, 0, isDigit), column.MaxTimeScale))}
	case p.accept("_BINARY"):
		return &Literal{pos, BinaryLiteral, unquote(p.next())}
	case textPrefixes.has(p.tok):
		if p.at("N") && int(after.pos) > p.tok.end() {
			return nil // A column and its alias.
		}
		p.next()
		return p.literal()
	default:
		return nil
	}
}

// startsOperand tells INTERVAL 1 DAY from a column named interval.
func startsOperand(t token) bool {
	if t.kind == symbolToken {
		return strings.Contains("(?-+@@", t.text)
	}
	return t.kind != endToken && (!reserved.has(t) || t.is("CASE"))
}

func (p *parser) timeUnit() string {
	pos := p.tok.pos
	unit := strings.TrimSuffix(p.word("a unit of time"), "s")
	if !timeUnits[unit] {
		p.fail(pos, "expected a unit of time such as DAY, found %q", p.since(pos))
	}
	return unit
}

func (p *parser) call() Expr {
	c := call(p.tok.pos, p.word("a function"))
	p.expect("(")
	if x := p.specialCall(c); x != nil {
		p.expect(")")
		return x
	}
	switch {
	case p.accept("*"):
		c.Star = true
	case !p.at(")"):
		c.Distinct = p.acceptAny("DISTINCT", "ALL") == "DISTINCT"
		c.Args = list(p, p.expr)
		if c.Name == "substring" || c.Name == "substr" {
			for _, word := range [...]string{"FROM", "FOR"} {
				if x := p.exprAfter(word); x != nil {
					c.Args = append(c.Args, x)
				}
			}
		}
		c.OrderBy = p.orderBy()
		if x := p.exprAfter("SEPARATOR"); x != nil {
			c.Args = append(c.Args, x)
		}
	}
	p.closeList(")")
	p.refuse("FILTER (", "WITHIN GROUP", "IGNORE NULLS")
	if p.accept("OVER") {
		if p.at("(") {
			c.Over = p.window()
		} else {
			p.windows = append(p.windows, windowUse{c, p.tok.pos, strings.ToLower(p.name())})
		}
	}
	return c
}

// specialCall parses the arguments of a function that has its own syntax, or returns nil.
func (p *parser) specialCall(c *Call) Expr {
	switch c.Name {
	case "cast", "try_cast":
		x := p.expr()
		p.expect("AS")
		return &Cast{c.Pos, x, p.castType(), c.Name == "try_cast"}
	case "convert":
		x := p.expr()
		if p.accept("USING") {
			p.charset()
			return &Cast{Pos: c.Pos, X: x, Type: column.Of(column.String)}
		}
		p.expect(",")
		return &Cast{Pos: c.Pos, X: x, Type: p.castType()}
	case "extract":
		if c.Name = extractFields[strings.ToLower(p.tok.text)]; c.Name != "" {
			p.next()
		} else {
			c.Name = p.timeUnit()
		}
		p.expect("FROM")
		return call(c.Pos, c.Name, p.expr())
	case "position":
		part := p.exprFrom(bitOrPower)
		p.expect("IN", ",")
		return call(c.Pos, "locate", part, p.expr())
	case "timestampdiff", "timestampadd":
		unit := p.timeUnit()
		p.expect(",")
		first := p.expr()
		p.expect(",")
		if c.Name == "timestampadd" {
			return call(c.Pos, "date_add", p.expr(), &Interval{c.Pos, first, unit})
		}
		return call(c.Pos, c.Name, text(c.Pos, unit), first, p.expr())
	case "trim":
		return p.trim(c)
	default:
		return nil
	}
}

var extractFields = map[string]string{"dow": "dayofweek", "dayofweek": "dayofweek", "doy": "dayofyear", "dayofyear": "dayofyear"}

func (p *parser) trim(c *Call) Expr {
	switch p.acceptAny("LEADING", "TRAILING", "BOTH") {
	case "LEADING":
		c.Name = "ltrim"
	case "TRAILING":
		c.Name = "rtrim"
	}
	if !p.at("FROM") {
		c.Args = list(p, p.expr)
	}
	if x := p.exprAfter("FROM"); x != nil {
		c.Args = append([]Expr{x}, c.Args...)
	}
	return c
}

// windowUse is OVER name.
type windowUse struct {
	call *Call
	pos  Pos
	name string
}

// resolveWindows gives the uses from the first'th on their windows.
func (p *parser) resolveWindows(first int, defined map[string]*Window) {
	for _, use := range p.windows[first:] {
		if use.call.Over = defined[use.name]; use.call.Over == nil {
			p.fail(use.pos, "window %q is not defined in a WINDOW clause after this", use.name)
		}
	}
	p.windows = p.windows[:first]
}

// windowClause parses WINDOW name AS (..), .. if that comes next.
func (p *parser) windowClause() map[string]*Window {
	if !p.accept("WINDOW") {
		return nil
	}
	defined, uses := map[string]*Window{}, len(p.windows)
	for more := true; more; more = p.accept(",") {
		name := strings.ToLower(p.name())
		p.expect("AS")
		defined[name] = p.window()
	}
	p.resolveWindows(uses, nil) // A window that used another could make the tree a cycle.
	return defined
}

func (p *parser) window() *Window {
	w := &Window{}
	p.expect("(")
	if p.accept("PARTITION BY") {
		w.PartitionBy = shortList(p, p.expr)
	}
	w.OrderBy = p.orderBy()
	if unit := p.acceptAny("ROWS", "RANGE"); unit != "" {
		w.Frame = &Frame{Rows: unit == "ROWS", End: FrameBound{Kind: CurrentRow}}
		pos, between := p.tok.pos, p.accept("BETWEEN")
		w.Frame.Start = p.frameBound()
		if between {
			p.expect("AND")
			w.Frame.End = p.frameBound()
		}
		if start, end := w.Frame.Start.Kind, w.Frame.End.Kind; start > end || start == UnboundedFollowing || end == UnboundedPreceding {
			p.fail(pos, "expected a frame that starts before it ends")
		}
	}
	p.expect(")")
	return w
}

func (p *parser) frameBound() FrameBound {
	switch {
	case p.accept("UNBOUNDED PRECEDING"):
		return FrameBound{Kind: UnboundedPreceding}
	case p.accept("UNBOUNDED FOLLOWING"):
		return FrameBound{Kind: UnboundedFollowing}
	case p.accept("CURRENT ROW"):
		return FrameBound{Kind: CurrentRow}
	}
	offset := p.exprFrom(bitOrPower)
	if p.expect("PRECEDING", "FOLLOWING") == "PRECEDING" {
		return FrameBound{Preceding, offset}
	}
	return FrameBound{Following, offset}
}
