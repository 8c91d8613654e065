package sql

import "strings"

func (p *parser) set() Statement {
	if p.accept("PASSWORD") {
		return p.setPassword()
	}
	s := &Set{}
	assign := func(v Variable, name, value string) {
		v.Name = name
		s.Items = append(s.Items, SetItem{v, text(v.Pos, value)})
	}
	var v Variable // A scope that was named holds for the items after it.
	for more := true; more; more = p.accept(",") {
		v.Pos = p.tok.pos
		switch p.acceptAny("GLOBAL", "SESSION", "LOCAL") {
		case "GLOBAL":
			v.Scope = GlobalScope
		case "SESSION", "LOCAL":
			v.Scope = SessionScope
		}
		p.accept("TRANSACTION")
		switch {
		case p.acceptAny("NAMES", "CHARACTER SET", "CHARSET") != "":
			charset := strings.Replace(p.charset(), "default", "utf8mb4", 1)
			for _, part := range [...]string{"client", "connection", "results"} {
				assign(v, "character_set_"+part, charset)
			}
			if p.accept("COLLATE") {
				p.anyName() // Drivers name one by habit. Text always compares as bytes.
			}
		case p.accept("ISOLATION LEVEL"):
			level := p.expect("READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE")
			assign(v, "transaction_isolation", strings.ReplaceAll(level, " ", "-"))
		case p.accept("READ ONLY"):
			assign(v, "transaction_read_only", "1")
		case p.accept("READ WRITE"):
			assign(v, "transaction_read_only", "0")
		case p.at("@@"), p.at("@"):
			s.Items = append(s.Items, SetItem{p.variable(), p.setValue()})
		default:
			v.Name = strings.ToLower(p.name())
			s.Items = append(s.Items, SetItem{v, p.setValue()})
		}
	}
	return s
}

// hints parses SET_VAR in a /*+ comment */ before the next token. Other hints only tune, and are ignored.
func (p *parser) hints() {
	before, rest, found := strings.Cut(p.text[p.lastEnd:p.tok.pos], "/*+")
	body, _, _ := strings.Cut(rest, "*/")
	if !found || strings.TrimSpace(before) != "" {
		return
	}
	start := p.lastEnd + len(before) + len("/*+")
	hint := &parser{text: p.text[:start+len(body)], tok: token{pos: Pos(start)}}
	for hint.next(); hint.tok.kind != endToken; {
		if !hint.next().is("SET_VAR") {
			continue
		}
		p.settings = append(p.settings, group(hint, func() SetItem {
			v := Variable{Pos: hint.tok.pos, Name: hint.word("a variable")}
			hint.expect("=")
			return SetItem{v, text(v.Pos, hint.constant())}
		})...)
	}
}

// hintedQuery parses a statement's outermost query.
func (p *parser) hintedQuery() *Query {
	q := p.query()
	q.Settings = p.settings
	return q
}

func (p *parser) setValue() Expr {
	p.expect("=", ":=")
	if p.at("ON") {
		return text(p.next().pos, "ON")
	}
	x := p.value()
	if name, ok := x.(*Name); ok && len(name.Parts) == 1 {
		return text(name.Pos, name.Parts[0])
	}
	return x
}

func (p *parser) kill() Statement {
	s := &Kill{QueryOnly: p.acceptAny("QUERY", "CONNECTION") == "QUERY"}
	if s.QueryOnly && p.tok.kind == stringToken {
		s.QueryID = p.string()
	} else {
		s.Connection = p.id()
	}
	return s
}

// userName parses name or name@'%'.
func (p *parser) userName() string {
	name := p.anyName()
	if p.accept("@") {
		if p.tok.kind != stringToken && p.tok.kind != quotedToken || unquote(p.tok) != "%" {
			p.unsupported("a user's host other than '%'")
		}
		p.next()
	}
	return name
}

func (p *parser) user(s *SetUser) Statement {
	s.Name = p.userName()
	p.refuse("IDENTIFIED BY PASSWORD", "IDENTIFIED WITH")
	if p.accept("IDENTIFIED BY") {
		s.Password = new(p.string())
	}
	if p.acceptAny("DEFAULT ROLE", "ROLE") != "" {
		s.Role = p.word("a role")
	}
	if !s.Create && s.Password == nil && s.Role == "" {
		p.expected(`"IDENTIFIED BY" or "DEFAULT ROLE"`)
	}
	return s
}

func (p *parser) setPassword() Statement {
	s := &SetUser{}
	if p.accept("FOR") {
		s.Name = p.userName()
	}
	p.expect("=")
	wrapped := p.accept("PASSWORD (")
	if s.Password = new(p.string()); wrapped {
		p.expect(")")
	}
	return s
}

func (p *parser) grant() Statement {
	if !p.peek().is("TO") {
		p.unsupported("GRANT of anything but one role (admin, read_write or read_only)")
	}
	role := p.word("a role")
	p.next()
	return &SetUser{Role: role, Name: p.userName()}
}

// subject says what a topic of SHOW is about.
type subject uint8

const (
	aboutDatabase subject = iota // [FROM db]
	aboutTable                   // FROM t [FROM db]
	aboutName                    // [db.]name
)

var showPhrases = []struct {
	phrase  string
	topic   Topic
	subject subject
}{
	{"DATABASES", ShowDatabases, aboutDatabase}, {"SCHEMAS", ShowDatabases, aboutDatabase},
	{"TABLES", ShowTables, aboutDatabase}, {"TABLE STATUS", ShowTableStatus, aboutDatabase},
	{"COLUMNS", ShowColumns, aboutTable}, {"FIELDS", ShowColumns, aboutTable},
	{"INDEX", ShowIndex, aboutTable}, {"INDEXES", ShowIndex, aboutTable}, {"KEYS", ShowIndex, aboutTable},
	{"PARTITIONS", ShowPartitions, aboutTable}, {"TABLETS", ShowTablets, aboutTable},
	{"CREATE TABLE", ShowCreateTable, aboutName},
	{"CREATE DATABASE", ShowCreateDatabase, aboutName}, {"CREATE SCHEMA", ShowCreateDatabase, aboutName},
	{"VARIABLES", ShowVariables, aboutDatabase}, {"STATUS", ShowStatus, aboutDatabase},
	{"PROCESSLIST", ShowProcesslist, aboutDatabase},
	{"WARNINGS", ShowWarnings, aboutDatabase}, {"ERRORS", ShowWarnings, aboutDatabase},
	{"CHARSET", ShowCharset, aboutDatabase}, {"CHARACTER SET", ShowCharset, aboutDatabase},
	{"COLLATION", ShowCollation, aboutDatabase}, {"CATALOGS", ShowCatalogs, aboutDatabase},
	{"ENGINES", ShowEngines, aboutDatabase}, {"STORAGE ENGINES", ShowEngines, aboutDatabase},
	{"PLUGINS", ShowPlugins, aboutDatabase}, {"TRIGGERS", ShowTriggers, aboutDatabase}, {"EVENTS", ShowEvents, aboutDatabase},
	{"PROCEDURE STATUS", ShowRoutines, aboutDatabase}, {"FUNCTION STATUS", ShowRoutines, aboutDatabase},
	{"FRONTENDS", ShowFrontends, aboutDatabase}, {"BACKENDS", ShowBackends, aboutDatabase},
	{"DATA FROM", ShowData, aboutName}, {"DATA", ShowData, aboutDatabase}, {"TRANSACTION", ShowTransaction, aboutDatabase},
	{"ALTER TABLE COLUMN", ShowAlterTable, aboutDatabase},
	{"GRANTS FOR CURRENT_USER ( )", ShowGrants, aboutDatabase}, {"GRANTS FOR CURRENT_USER", ShowGrants, aboutDatabase},
	{"GRANTS FOR", ShowGrants, aboutName}, {"GRANTS", ShowGrants, aboutDatabase},
	{"LOAD", ShowLoad, aboutDatabase}, {"FILE", ShowFile, aboutDatabase},
	{"ROUTINE LOAD FOR", ShowRoutineLoad, aboutName}, {"ROUTINE LOAD", ShowRoutineLoad, aboutDatabase},
	{"RESOURCES", ShowResources, aboutDatabase}, {"STORAGE POLICY", ShowPolicies, aboutDatabase},
	{"REPOSITORIES", ShowRepositories, aboutDatabase}, {"SNAPSHOT ON", ShowSnapshot, aboutName},
	{"BACKUP", ShowBackup, aboutDatabase}, {"RESTORE", ShowRestore, aboutDatabase},
}

func (p *parser) show() Statement {
	modifier := p.acceptAny("FULL", "ALL", "GLOBAL", "SESSION", "LOCAL")
	s := &Show{Full: modifier == "FULL", All: modifier == "ALL", Global: modifier == "GLOBAL"}
	for _, form := range showPhrases {
		if p.accept(form.phrase) {
			s.Topic = form.topic
			s.Of = p.showSubject(form.topic, form.subject)
			break
		}
	}
	if s.Topic == "" {
		if p.accept("CREATE") {
			p.unsupportedVerb("SHOW CREATE")
		}
		if p.tok.kind != wordToken {
			p.expected("what to show, such as TABLES")
		}
		p.unsupported("SHOW " + strings.ToUpper(p.tok.text))
	}
	if p.accept("LIKE") {
		s.Like = new(p.string())
	}
	s.Where, s.OrderBy = p.exprAfter("WHERE"), p.orderBy()
	s.Limit, s.Offset = p.limit()
	return s
}

func (p *parser) showSubject(topic Topic, about subject) TableName {
	switch {
	case about == aboutDatabase:
		return TableName{Database: p.fromDatabase()}
	case topic == ShowGrants:
		return TableName{Name: p.userName()}
	case about == aboutName:
		return p.tableName()
	}
	p.expect("FROM", "IN")
	name := p.tableName()
	if database := p.fromDatabase(); database != "" {
		name.Database = database
	}
	return name
}
