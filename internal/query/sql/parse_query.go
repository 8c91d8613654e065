package sql

func (p *parser) atQuery() bool { return p.at("SELECT") || p.at("WITH") }

func (p *parser) query() *Query { return p.queryFrom(nil) }

// closeQuery parses a query and the parenthesis after it. first is as for queryFrom.
func (p *parser) closeQuery(first *Query) *Query {
	if first == nil || !p.at(")") {
		first = p.queryFrom(first)
	}
	p.expect(")")
	return first
}

// queryFrom parses a query. If first is not nil, it was in parentheses and has
// only now turned out to start a longer one.
func (p *parser) queryFrom(first *Query) *Query {
	if first == nil {
		defer p.ascend(p.descend())
	}
	q := &Query{Pos: p.tok.pos}
	if first != nil {
		p.wrap()
		q.Pos, q.Body = first.Pos, first
	} else {
		if p.accept("WITH") {
			p.refuse("RECURSIVE")
			q.With = shortList(p, p.namedQuery)
		}
		q.Body = p.queryOperand()
	}
	q.Body = p.setOperations(q.Body)
	q.OrderBy = p.orderBy()
	q.Limit, q.Offset = p.limit()
	p.refuse("FOR UPDATE")
	return q
}

func (p *parser) namedQuery() NamedQuery {
	n := NamedQuery{Pos: p.tok.pos, Name: p.name()}
	if p.at("(") {
		n.Columns = p.names()
	}
	p.expect("AS")
	p.expect("(")
	n.Query = p.closeQuery(nil)
	return n
}

func (p *parser) queryOperand() QueryBody {
	pos := p.tok.pos
	if p.expect("SELECT", "(") == "(" {
		return p.closeQuery(nil)
	}
	return p.selectBody(pos)
}

// setOperations parses what follows left. INTERSECT binds tighter than UNION and EXCEPT.
func (p *parser) setOperations(left QueryBody) QueryBody {
	left = p.intersections(left)
	for {
		op := &SetOperation{Pos: p.tok.pos, Left: left}
		switch p.acceptAny("UNION", "EXCEPT", "MINUS") {
		case "":
			return left
		case "EXCEPT", "MINUS":
			op.Kind = Except
		}
		p.wrap()
		op.All = p.acceptAny("ALL", "DISTINCT") == "ALL"
		op.Right = p.intersections(p.queryOperand())
		left = op
	}
}

func (p *parser) intersections(left QueryBody) QueryBody {
	for p.at("INTERSECT") {
		p.wrap()
		left = &SetOperation{p.next().pos, Intersect, p.acceptAny("ALL", "DISTINCT") == "ALL", left, p.queryOperand()}
	}
	return left
}

func (p *parser) selectBody(pos Pos) *Select {
	p.hints()
	uses := len(p.windows)
	s := &Select{Pos: pos, Distinct: p.acceptAny("DISTINCT", "ALL") == "DISTINCT"}
	s.Items = shortList(p, p.selectItem)
	if p.accept("FROM") && !p.accept("DUAL") {
		s.From = p.tables()
	}
	s.Where = p.exprAfter("WHERE")
	if p.accept("GROUP BY") {
		p.refuse("ROLLUP (", "CUBE (", "GROUPING SETS")
		s.GroupBy = shortList(p, p.expr)
		p.refuse("WITH ROLLUP")
	}
	s.Having = p.exprAfter("HAVING")
	windows := p.windowClause()
	s.Qualify = p.exprAfter("QUALIFY")
	p.resolveWindows(uses, windows)
	return s
}

func (p *parser) selectItem() SelectItem {
	pos := p.tok.pos
	star := &Star{Pos: pos}
	if !p.accept("*") {
		x := p.expr()
		name, ok := x.(*Name)
		if !ok || !p.accept(". *") {
			text := p.since(pos)
			if p.lastProperties > pos { // The text names a column, which others may see.
				text = Redact(text)
			}
			return SelectItem{Expr: x, Text: text, Alias: p.alias()}
		}
		star.Qualifier = name.Parts
	}
	if p.at("EXCEPT (") && !p.at("EXCEPT ( SELECT") {
		p.next()
		star.Except = p.names()
	}
	return SelectItem{Expr: star, Text: p.since(pos)}
}

func (p *parser) alias() string {
	if p.accept("AS") || p.tok.kind == stringToken || p.atName() && !clauseWords.has(p.tok) {
		return p.anyName()
	}
	return ""
}

func (p *parser) orderBy() []OrderItem {
	if !p.accept("ORDER BY") {
		return nil
	}
	return shortList(p, func() OrderItem {
		item := OrderItem{Expr: p.expr(), Descending: p.acceptAny("ASC", "DESC") == "DESC"}
		item.NullsFirst = !item.Descending
		if p.accept("NULLS") {
			item.NullsFirst = p.expect("FIRST", "LAST") == "FIRST"
		}
		return item
	})
}

func (p *parser) limit() (limit, offset Expr) {
	if p.accept("LIMIT") {
		if limit = p.rowCount(); p.accept(",") {
			return p.rowCount(), limit
		}
	}
	if p.accept("OFFSET") {
		offset = p.rowCount()
	}
	return limit, offset
}

func (p *parser) rowCount() Expr {
	if p.at("?") {
		return p.param()
	}
	if p.tok.kind != integerToken {
		p.expected("a number of rows")
	}
	return p.literal()
}

// tables parses the contents of FROM.
func (p *parser) tables() TableExpr {
	defer p.ascend(p.descend())
	left := p.joins()
	for p.at(",") {
		p.wrap()
		left = &Join{Pos: p.next().pos, Left: left, Right: p.joins()}
	}
	return left
}

var joinPhrases = []struct {
	phrase string
	kind   JoinKind
}{
	{"JOIN", InnerJoin}, {"INNER JOIN", InnerJoin}, {"CROSS JOIN", InnerJoin}, {"STRAIGHT_JOIN", InnerJoin},
	{"LEFT JOIN", LeftJoin}, {"LEFT OUTER JOIN", LeftJoin}, {"RIGHT JOIN", RightJoin}, {"RIGHT OUTER JOIN", RightJoin},
	{"FULL JOIN", FullJoin}, {"FULL OUTER JOIN", FullJoin},
	{"LEFT SEMI JOIN", LeftSemiJoin}, {"LEFT ANTI JOIN", LeftAntiJoin},
	{"RIGHT SEMI JOIN", RightSemiJoin}, {"RIGHT ANTI JOIN", RightAntiJoin},
}

func (p *parser) joinKind() (JoinKind, bool) {
	p.refuse("NATURAL", "LATERAL VIEW", "TABLESAMPLE")
	for _, j := range joinPhrases {
		if p.accept(j.phrase) {
			return j.kind, true
		}
	}
	return 0, false
}

func (p *parser) joins() TableExpr {
	left := p.tableOperand()
	for {
		pos := p.tok.pos
		kind, ok := p.joinKind()
		if !ok {
			return left
		}
		p.wrap()
		p.acceptAny("[ BROADCAST ]", "[ SHUFFLE ]") // Hints that mean nothing on one node.
		join := &Join{Pos: pos, Kind: kind, Left: left, Right: p.tableOperand()}
		if kind != InnerJoin || p.at("ON") || p.at("USING") {
			if p.expect("ON", "USING") == "ON" {
				join.On = p.expr()
			} else {
				join.Using = p.names()
			}
		}
		left = join
	}
}

func (p *parser) tableOperand() TableExpr {
	pos := p.tok.pos
	if !p.accept("(") {
		if p.atName() && p.peek().is("(") {
			return p.tableFunction()
		}
		return p.table()
	}
	var first *Query
	if !p.atQuery() {
		inner := p.tables()
		derived, ok := inner.(*DerivedTable)
		if !ok || derived.Alias != "" {
			p.expect(")")
			return inner
		}
		first = derived.Query
	}
	t := &DerivedTable{Pos: pos, Query: p.closeQuery(first), Alias: p.alias()}
	if t.Alias != "" && p.at("(") {
		t.Columns = p.names()
	}
	return t
}

func (p *parser) tableFunction() *TableFunction {
	return &TableFunction{p.tok.pos, p.word("a table function"), p.properties(), p.alias()}
}

func (p *parser) table() *Table {
	t := &Table{TableName: p.tableName(), Partitions: p.partitionNames()}
	if p.accept("TABLET") {
		t.Tablets = group(p, p.id)
	}
	t.Alias = p.alias()
	return t
}
