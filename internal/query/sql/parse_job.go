package sql

func (p *parser) define(verb string) Statement {
	s := &Define{Alter: verb == "ALTER", ReadOnly: p.accept("READ ONLY")}
	p.accept("EXTERNAL")
	if s.Kind = ObjectKind(p.acceptAny("RESOURCE", "STORAGE POLICY", "FILE", "REPOSITORY")); s.Kind == "" {
		p.unsupportedVerb(verb)
	}
	s.IfNotExists = p.accept("IF NOT EXISTS")
	s.Name = TableName{Pos: p.tok.pos, Name: p.anyName()}
	switch {
	case s.Kind == FileObject:
		s.Name.Database = p.fromDatabase()
	case s.Kind == RepositoryObject && !s.Alter:
		p.expect("WITH")
		s.Backend = p.word("S3 or LOCAL")
		p.expect("ON LOCATION")
		s.Location, s.Properties = p.string(), p.optionalProperties()
		return s
	}
	p.expect("PROPERTIES")
	s.Properties = p.properties()
	return s
}

func (p *parser) loadColumns() []Assignment {
	return shortList(p, func() Assignment {
		return Assignment{Pos: p.tok.pos, Column: p.anyName(), Value: p.exprAfter("=")}
	})
}

// loadColumnsText parses a column list in parentheses and returns what they hold.
func (p *parser) loadColumnsText() string {
	p.expect("(")
	pos := p.tok.pos
	p.loadColumns()
	columns := p.since(pos)
	p.closeList(")")
	return columns
}

func (p *parser) exprText() string {
	pos := p.tok.pos
	p.expr()
	return p.since(pos)
}

// separator parses a string and leaves its backslashes, since "\x01" is for the load to read.
func (p *parser) separator() string {
	written := p.tok.text
	p.string()
	return written[1 : len(written)-1]
}

// loadClause parses one of the clauses that bulk and routine loads share, if one comes next.
func (p *parser) loadClause(c *LoadClauses) bool {
	switch {
	case p.at("PARTITION"), p.at("PARTITIONS"):
		c.Partitions = p.partitionNames()
	case p.accept("COLUMNS TERMINATED BY"):
		c.ColumnSeparator = p.separator()
	case p.accept("LINES TERMINATED BY"):
		c.LineDelimiter = p.separator()
	case p.accept("COLUMNS"), p.at("("):
		c.Columns = p.loadColumnsText()
	case p.accept("SET"):
		c.Set = p.loadColumnsText()
	case p.accept("PRECEDING FILTER"):
		c.PrecedingFilter = p.exprText()
	case p.accept("WHERE"):
		c.Where = p.exprText()
	case p.accept("DELETE ON"):
		c.DeleteOn = p.exprText()
	case p.accept("ORDER BY"):
		c.Sequence = p.name()
	default:
		return false
	}
	return true
}

func (p *parser) mergeType() string {
	if p.at("DELETE ON") {
		return ""
	}
	p.accept("WITH")
	return p.acceptAny("APPEND", "MERGE", "DELETE")
}

func (p *parser) load() Statement {
	s := &Load{Label: p.tableName(), Sources: group(p, p.loadSource)}
	if p.accept("WITH") {
		if s.Backend = p.word("S3 or LOCAL"); s.Backend == "broker" || s.Backend == "resource" {
			s.BackendName = p.anyName()
		}
		if p.at("(") {
			s.BackendProperties = p.properties()
		}
	}
	s.Properties, s.Comment = p.optionalProperties(), p.optionalComment()
	return s
}

func (p *parser) loadSource() LoadSource {
	var s LoadSource
	s.MergeType = p.mergeType()
	p.expect("DATA INFILE")
	s.Paths = group(p, p.string)
	p.refuse("NEGATIVE")
	p.expect("INTO TABLE")
	s.Table = p.name()
	for {
		switch {
		case p.accept("FORMAT AS"):
			s.Format = p.word("a format")
		case p.accept("COMPRESS_TYPE AS"):
			s.Compression = p.word("a compression")
		case p.accept("COLUMNS FROM PATH AS"):
			s.PathColumns = p.names()
		case p.accept("PROPERTIES"):
			s.Properties = p.properties()
		case !p.loadClause(&s.LoadClauses):
			return s
		}
	}
}

func (p *parser) cancel() Statement {
	if !p.accept("LOAD") {
		p.unsupportedVerb("CANCEL")
	}
	s := &CancelLoad{Database: p.fromDatabase()}
	p.expect("WHERE")
	s.Where = p.expr()
	return s
}

func (p *parser) createRoutineLoad() Statement {
	s := &RoutineLoad{Job: p.tableName()}
	p.expect("ON")
	s.Table, s.MergeType = p.name(), p.mergeType()
	p.routineLoadClauses(s)
	if s.Kafka == nil {
		p.expected(`"FROM KAFKA"`)
	}
	s.Comment = p.optionalComment()
	return s
}

func (p *parser) alterRoutineLoad() Statement {
	p.expect("FOR")
	s := &RoutineLoad{Alter: true, Job: p.tableName()}
	p.routineLoadClauses(s)
	return s
}

func (p *parser) routineLoadClauses(s *RoutineLoad) {
	for p.loadClause(&s.LoadClauses) {
		p.accept(",")
	}
	s.Properties = p.optionalProperties()
	if p.accept("FROM KAFKA") {
		s.Kafka = p.properties()
	}
}

func (p *parser) controlRoutineLoad() Statement {
	s := &ControlRoutineLoad{Action: p.expect("PAUSE", "RESUME", "STOP")}
	if p.expect("ROUTINE LOAD FOR", "ALL ROUTINE LOAD") == "ROUTINE LOAD FOR" {
		s.Job = p.tableName()
	}
	return s
}

func (p *parser) snapshot() Statement {
	s := &Snapshot{Restore: p.expect("BACKUP SNAPSHOT", "RESTORE SNAPSHOT") == "RESTORE SNAPSHOT", Name: p.tableName()}
	if s.Restore {
		p.expect("FROM")
	} else {
		p.expect("TO")
	}
	s.Repository = p.anyName()
	if word := p.acceptAny("ON", "EXCLUDE"); word != "" {
		s.Exclude = word == "EXCLUDE"
		s.Tables = group(p, func() SnapshotTable {
			return SnapshotTable{Name: p.name(), Partitions: p.partitionNames(), As: p.alias()}
		})
	}
	s.Properties = p.optionalProperties()
	return s
}

func (p *parser) clone() Statement {
	s := &Clone{Source: p.tableName()}
	if s.Table = s.Source; p.accept("AS") {
		s.Table = p.tableName()
	}
	p.expect("FROM")
	s.Address, s.Properties = p.string(), p.optionalProperties()
	return s
}

func (p *parser) dropSnapshot() Statement {
	s := &DropSnapshot{IfExists: p.accept("IF EXISTS"), Label: p.anyName()}
	p.expect("ON")
	s.Repository = p.anyName()
	return s
}
