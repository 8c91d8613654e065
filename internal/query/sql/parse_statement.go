package sql

import "strings"

// unsupportedStatements start valid Doris or MySQL statements that Doric does not run.
var unsupportedStatements = words(`analyze call clean deallocate execute export flush install load lock merge
	prepare recover refresh release replace revoke savepoint switch sync uninstall unlock`)

func (p *parser) statement() Statement {
	switch {
	case p.atQuery() || p.at("("):
		return p.outermostQuery()
	case p.tok.kind == endToken || p.at(";"):
		return &Empty{}
	case p.accept("INSERT"):
		return p.insert()
	case p.accept("UPDATE"):
		return p.update()
	case p.accept("DELETE"):
		return p.delete()
	case p.accept("SET"):
		return p.set()
	case p.accept("SHOW"):
		return p.show()
	case p.accept("USE"):
		return &Use{p.databaseName()}
	case p.acceptAny("EXPLAIN", "DESCRIBE", "DESC") != "":
		return p.describe()
	case p.accept("CREATE"):
		return p.create()
	case p.accept("ALTER"):
		return p.alter()
	case p.accept("DROP SNAPSHOT"):
		return p.dropSnapshot()
	case p.accept("DROP"):
		return p.drop()
	case p.accept("RENAME TABLE"):
		table := p.tableName()
		p.expect("TO")
		return &AlterTable{table, []Change{&RenameTable{p.name()}}}
	case p.accept("TRUNCATE"):
		p.accept("TABLE")
		s := &Truncate{p.tableName(), p.partitionNames()}
		p.accept("FORCE")
		return s
	case p.accept("ADMIN COMPACT TABLE"):
		s := &Compact{p.tableName()}
		p.partitionNames()            // The whole table is compacted.
		if p.accept("WHERE TYPE =") { // A full compaction does the work of either type.
			p.string()
		}
		return s
	case p.accept("ADMIN CLONE TABLE"):
		return p.clone()
	case p.accept("ADMIN"):
		p.unsupportedVerb("ADMIN")
	case p.acceptAny("BEGIN WORK", "BEGIN", "START TRANSACTION") != "":
		p.acceptAny("READ ONLY", "READ WRITE")
		return Begin
	case p.acceptAny("COMMIT WORK", "COMMIT") != "":
		return Commit
	case p.acceptAny("ROLLBACK WORK", "ROLLBACK") != "":
		return Rollback
	case p.accept("KILL"):
		return p.kill()
	case p.accept("GRANT"):
		return p.grant()
	case p.accept("LOAD LABEL"):
		return p.load()
	case p.accept("CANCEL"):
		return p.cancel()
	case p.at("PAUSE"), p.at("RESUME"), p.at("STOP"):
		return p.controlRoutineLoad()
	case p.at("BACKUP"), p.at("RESTORE"):
		return p.snapshot()
	case unsupportedStatements.has(p.tok):
		p.refuse("LOAD DATA")
		p.unsupported(strings.ToUpper(p.tok.text))
	}
	p.expected("a statement such as SELECT, INSERT or CREATE")
	return nil
}

var objectWords = words(`backend backup catalog config database encryptkey event export frontend function job
	materialized policy proc procedure replica restore role row set show stats system trigger view workload`)

// unsupportedVerb fails after the first word of a statement that has gone on in an unknown way.
func (p *parser) unsupportedVerb(verb string) {
	p.accept("OR REPLACE")
	if p.at("MATERIALIZED VIEW") {
		p.unsupported(verb + " MATERIALIZED VIEW")
	}
	if objectWords.has(p.tok) {
		p.unsupported(verb + " " + strings.ToUpper(p.tok.text))
	}
	p.expected("what to " + verb + ", such as a TABLE")
}

func (p *parser) outermostQuery() *Query {
	q := p.hintedQuery()
	if p.accept("INTO") {
		p.expect("OUTFILE")
		q.Outfile = &Outfile{Path: p.string()}
		if p.accept("FORMAT AS") {
			q.Outfile.Format = p.word("a format")
		}
		q.Outfile.Properties = p.optionalProperties()
	}
	return q
}

func (p *parser) describe() Statement {
	if p.at("FUNCTION") && p.peek().kind == wordToken {
		p.next()
		return &DescribeFunction{p.tableFunction()}
	}
	if mode := p.acceptAny("ANALYZE", "VERBOSE"); mode != "" || p.atQuery() || p.at("(") {
		return &Explain{mode == "ANALYZE", p.hintedQuery()}
	}
	if p.at("INSERT") || p.at("UPDATE") || p.at("DELETE") {
		p.unsupported("EXPLAIN " + strings.ToUpper(p.tok.text))
	}
	return &Show{Topic: ShowDescription, Of: p.tableName(), All: p.accept("ALL")}
}

func (p *parser) create() Statement {
	p.refuse("TEMPORARY TABLE", "EXTERNAL TABLE")
	switch {
	case p.accept("TABLE"):
		return p.createTable()
	case p.acceptAny("DATABASE", "SCHEMA") != "":
		s := &CreateDatabase{IfNotExists: p.accept("IF NOT EXISTS"), Name: p.databaseName()}
		if p.acceptAny("DEFAULT CHARACTER SET", "CHARACTER SET", "DEFAULT CHARSET", "CHARSET") != "" {
			p.accept("=")
			p.charset()
		}
		s.Properties = p.optionalProperties()
		return s
	case p.accept("INDEX"):
		add := &AddIndex{IfNotExists: p.accept("IF NOT EXISTS")}
		name := p.name()
		p.expect("ON")
		table := p.tableName()
		add.Index = p.indexDef(name)
		return &AlterTable{table, []Change{add}}
	case p.accept("USER"):
		return p.user(&SetUser{Create: true, Optional: p.accept("IF NOT EXISTS")})
	case p.accept("ROUTINE LOAD"):
		return p.createRoutineLoad()
	default:
		return p.define("CREATE")
	}
}

func (p *parser) alter() Statement {
	switch {
	case p.accept("TABLE"):
		return p.alterTable()
	case p.accept("USER"):
		return p.user(&SetUser{Optional: p.accept("IF EXISTS")})
	case p.accept("ROUTINE LOAD"):
		return p.alterRoutineLoad()
	default:
		return p.define("ALTER")
	}
}

func (p *parser) drop() Statement {
	if p.accept("INDEX") {
		drop := &DropIndex{IfExists: p.accept("IF EXISTS"), Name: p.name()}
		p.expect("ON")
		return &AlterTable{p.tableName(), []Change{drop}}
	}
	kind := p.acceptAny("TABLE", "DATABASE", "SCHEMA", "USER", "RESOURCE", "STORAGE POLICY", "FILE", "REPOSITORY")
	s := &Drop{Kind: ObjectKind(kind), IfExists: p.accept("IF EXISTS")}
	switch s.Kind {
	case "":
		p.unsupportedVerb("DROP")
	case TableObject:
		s.Name = p.tableName()
	case DatabaseObject, "SCHEMA":
		s.Kind, s.Name.Name = DatabaseObject, p.databaseName()
	case UserObject:
		s.Name.Name = p.userName()
	case FileObject:
		s.Name = TableName{Name: p.anyName(), Database: p.fromDatabase()}
		s.Properties = p.optionalProperties()
	default:
		s.Name.Name = p.anyName()
	}
	p.accept("FORCE")
	return s
}

func (p *parser) fromDatabase() string {
	if p.acceptAny("FROM", "IN") != "" {
		return p.databaseName()
	}
	return ""
}

func (p *parser) insert() Statement {
	if p.at("OVERWRITE") || p.at("IGNORE") {
		p.unsupported("INSERT " + strings.ToUpper(p.tok.text))
	}
	p.expect("INTO")
	s := &Insert{Table: p.tableName(), Partitions: p.partitionNames()}
	if p.accept("WITH LABEL") {
		s.Label = p.anyName()
	}
	if p.at("(") && !p.at("( SELECT") && !p.at("( WITH") && !p.at("( (") {
		s.Columns = p.names()
	}
	if p.atQuery() || p.at("(") {
		s.Query = p.hintedQuery()
		return s
	}
	p.expect("VALUES", "VALUE", "SELECT")
	width := 0
	s.Rows = list(p, func() []Expr {
		pos, row := p.tok.pos, make([]Expr, 0, width)
		p.expect("(")
		for more := true; more; more = p.accept(",") {
			row = append(row, p.value())
		}
		p.closeList(")")
		if width != 0 && len(row) != width {
			p.fail(pos, "expected a row of %d values like the first, found %d", width, len(row))
		}
		width = len(row)
		return row
	})
	p.refuse("ON DUPLICATE KEY UPDATE")
	return s
}

// value parses an expression or DEFAULT.
func (p *parser) value() Expr {
	if l := p.literal(); l != nil {
		if p.tok.is(",") || p.tok.is(")") { // Nearly every value of a long INSERT.
			return l
		}
		p.taken = l
	} else if p.tok.is("DEFAULT") {
		return &Default{p.next().pos}
	}
	return p.expr()
}

func (p *parser) update() Statement {
	s := &Update{Table: *p.table()}
	p.expect("SET")
	s.Set = shortList(p, func() Assignment {
		a := Assignment{Pos: p.tok.pos, Column: p.name()}
		if (a.Column == s.Table.Alias || a.Column == s.Table.Name) && p.accept(".") {
			a.Column = p.anyName()
		}
		p.expect("=")
		a.Value = p.value()
		return a
	})
	if p.at("FROM") {
		p.unsupported("UPDATE with FROM")
	}
	s.Where = p.exprAfter("WHERE")
	return s
}

func (p *parser) delete() Statement {
	p.expect("FROM")
	s := &Delete{Table: *p.table()}
	if p.at("USING") {
		p.unsupported("DELETE with USING")
	}
	s.Where = p.exprAfter("WHERE")
	return s
}
