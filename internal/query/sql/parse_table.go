package sql

import (
	"math"

	"github.com/doric-db/doric/column"
)

// ModelWords holds the word before KEY for each model.
var ModelWords = [...]string{column.DuplicateKeys: "DUPLICATE", column.UniqueKeys: "UNIQUE", column.AggregateKeys: "AGGREGATE"}

func (p *parser) createTable() Statement {
	s := &CreateTable{IfNotExists: p.accept("IF NOT EXISTS"), Table: p.tableName()}
	if p.accept("LIKE") {
		s.Like = new(p.tableName())
		return s
	}
	onlyNames := p.tableElements(s)
	if p.accept("ENGINE") {
		if p.accept("="); !p.accept("OLAP") {
			p.unsupported("an ENGINE other than OLAP")
		}
	}
	for model, word := range ModelWords {
		if s.Keys == nil && p.accept(word+" KEY") {
			s.Model, s.Keys = column.Model(model), p.names()
		}
	}
	p.refuse("CLUSTER BY", "PRIMARY KEY")
	s.Comment = p.optionalComment()
	s.Partitioning = p.partitioning()
	s.Distribution = p.distribution()
	p.refuse("ROLLUP")
	s.Properties = p.optionalProperties()
	if onlyNames {
		if !p.accept("AS") && !p.atQuery() {
			p.expected("a list of columns and types, or AS and a query")
		}
		s.As = p.hintedQuery()
	}
	return s
}

// tableElements parses the columns and indexes, and reports whether it met no types.
func (p *parser) tableElements(s *CreateTable) (onlyNames bool) {
	if !p.accept("(") {
		return true
	}
	onlyNames = p.peek().is(",") || p.peek().is(")")
	for more := true; more; more = p.accept(",") && !p.at(")") {
		p.refuse("PRIMARY KEY", "FOREIGN KEY", "UNIQUE KEY", "CONSTRAINT")
		switch {
		case onlyNames:
			s.Columns = append(s.Columns, ColumnDef{Pos: p.tok.pos, Name: p.name()})
		case p.accept("INDEX"):
			s.Indexes = append(s.Indexes, p.indexDef(p.anyName()))
		default:
			s.Columns = append(s.Columns, p.columnDef())
		}
	}
	p.closeList(")")
	return onlyNames
}

func (p *parser) columnDef() ColumnDef {
	c := ColumnDef{Pos: p.tok.pos, Name: p.name(), Type: p.dataType()}
	for p.columnOption(&c) {
	}
	return c
}

func (p *parser) columnOption(c *ColumnDef) bool {
	if p.at("GENERATED ALWAYS") || p.at("AS (") {
		p.unsupported("a generated column")
	}
	p.refuse("AUTO_INCREMENT", "ON UPDATE", "PRIMARY KEY", "HLL_UNION", "BITMAP_UNION")
	for aggregation := column.Sum; aggregation <= column.ReplaceIfNotNull; aggregation++ {
		if p.accept(aggregation.String()) {
			c.Aggregation = aggregation
			return true
		}
	}
	switch {
	case p.accept("KEY"):
		c.Key = true
	case p.accept("NOT NULL"):
		c.NotNull, c.Null = true, false
	case p.accept("NULL"):
		c.NotNull, c.Null = false, true
	case p.accept("DEFAULT NULL"):
	case p.acceptAny("DEFAULT CURRENT_TIMESTAMP", "DEFAULT CURRENT_DATE", "DEFAULT NOW") != "":
		c.DefaultNow = true
		p.accept("( )")
		p.parameter(0, column.MaxTimeScale, 0)
	case p.accept("DEFAULT"):
		c.Default = new(p.constant())
	case p.at("COMMENT"):
		c.Comment = p.optionalComment()
	default:
		return false
	}
	return true
}

func (p *parser) indexDef(name string) IndexDef {
	index := IndexDef{Name: name, Columns: p.names(), Kind: "INVERTED"}
	if p.accept("USING") {
		index.Kind = p.expect("INVERTED", "NGRAM_BF", "BITMAP")
	}
	index.Properties, index.Comment = p.optionalProperties(), p.optionalComment()
	return index
}

func (p *parser) partitioning() *Partitioning {
	head := p.acceptAny("PARTITION BY", "AUTO PARTITION BY")
	if head == "" {
		return nil
	}
	s := &Partitioning{Auto: head != "PARTITION BY", List: p.expect("RANGE", "LIST") == "LIST"}
	if !s.List && (s.Auto || p.at("( DATE_TRUNC (")) {
		p.expect("( DATE_TRUNC (")
		s.Auto, s.Columns = true, []string{p.name()}
		p.expect(",")
		s.Unit = p.timeUnit()
		p.expect(") )")
	} else {
		s.Columns = p.names()
	}
	if p.accept("(") && !p.accept(")") {
		s.Partitions = list(p, func() PartitionDef {
			if p.expect("PARTITION", "FROM") == "FROM" {
				return p.partitionRun()
			}
			p.accept("IF NOT EXISTS")
			return p.partitionDef()
		})
		p.closeList(")")
	}
	return s
}

func (p *parser) partitionDef() PartitionDef {
	d := PartitionDef{Pos: p.tok.pos, Name: p.name()}
	p.expect("VALUES")
	switch p.expect("LESS THAN", "IN", "[") {
	case "LESS THAN":
		d.High = p.partitionTuple()
	case "IN":
		d.In = group(p, p.partitionTuple)
	default:
		d.Low = p.partitionTuple()
		p.expect(",")
		d.High = p.partitionTuple()
		p.expect(")")
	}
	if p.accept("BUCKETS") {
		d.Buckets = p.integer(1, math.MaxInt32)
	}
	return d
}

func (p *parser) partitionRun() PartitionDef {
	d := PartitionDef{Pos: p.tok.pos, Low: p.partitionTuple()}
	p.expect("TO")
	d.High = p.partitionTuple()
	p.expect("INTERVAL")
	d.Step = p.integer(1, math.MaxInt32)
	if p.tok.kind == wordToken {
		d.Unit = p.timeUnit()
	}
	return d
}

// partitionTuple parses values in parentheses, or one without.
func (p *parser) partitionTuple() []PartitionValue {
	value := func() PartitionValue {
		if word := p.acceptAny("MAXVALUE", "NULL"); word != "" {
			return PartitionValue{Null: word == "NULL", Max: word == "MAXVALUE"}
		}
		return PartitionValue{Text: p.constant()}
	}
	if p.at("(") {
		return group(p, value)
	}
	return []PartitionValue{value()}
}

func (p *parser) distribution() *Distribution {
	if !p.accept("DISTRIBUTED BY") {
		return nil
	}
	d := &Distribution{}
	if p.expect("HASH", "RANDOM") == "HASH" {
		d.Columns = p.names()
	}
	if p.accept("BUCKETS") && !p.accept("AUTO") {
		d.Buckets = p.integer(1, math.MaxInt32)
	}
	return d
}

func (p *parser) alterTable() Statement {
	s := &AlterTable{Table: p.tableName()}
	for more := true; more; more = p.accept(",") {
		if p.acceptAny("ADD COLUMN (", "ADD (") == "" {
			s.Changes = append(s.Changes, p.change())
			continue
		}
		for _, c := range list(p, p.columnDef) {
			s.Changes = append(s.Changes, &AddColumn{Column: c})
		}
		p.closeList(")")
	}
	return s
}

func (p *parser) change() Change {
	for _, phrase := range [...]string{
		"ADD ROLLUP", "DROP ROLLUP", "ORDER BY", "REPLACE", "ADD TEMPORARY", "RENAME PARTITION", "MODIFY PARTITION",
		"MODIFY DISTRIBUTION", "ENABLE FEATURE", "ADD CONSTRAINT", "CHANGE",
	} {
		if p.at(phrase) {
			p.unsupported("ALTER TABLE " + phrase)
		}
	}
	switch {
	case p.accept("ADD PARTITION"):
		return &AddPartition{IfNotExists: p.accept("IF NOT EXISTS"), Partition: p.partitionDef(), Distribution: p.distribution()}
	case p.accept("DROP PARTITION"):
		c := &DropPartition{IfExists: p.accept("IF EXISTS"), Name: p.name()}
		p.accept("FORCE")
		return c
	case p.accept("ADD INDEX"):
		return &AddIndex{IfNotExists: p.accept("IF NOT EXISTS"), Index: p.indexDef(p.name())}
	case p.accept("DROP INDEX"):
		return &DropIndex{IfExists: p.accept("IF EXISTS"), Name: p.name()}
	case p.accept("RENAME COLUMN"):
		from := p.name()
		p.accept("TO")
		return &RenameColumn{from, p.name()}
	case p.accept("MODIFY COMMENT"), p.accept("COMMENT"):
		return &CommentTable{p.string()}
	}
	verb := p.expect("ADD", "DROP", "MODIFY", "RENAME", "SET")
	p.accept("COLUMN")
	switch verb {
	case "ADD":
		return &AddColumn{IfNotExists: p.accept("IF NOT EXISTS"), Column: p.columnDef(), Placement: p.placement()}
	case "DROP":
		return &DropColumn{IfExists: p.accept("IF EXISTS"), Name: p.name()}
	case "MODIFY":
		if p.peek().is("COMMENT") {
			return &CommentColumn{p.name(), p.optionalComment()}
		}
		return &ModifyColumn{p.columnDef(), p.placement()}
	case "RENAME":
		p.acceptAny("TO", "AS")
		return &RenameTable{p.name()}
	default:
		return &SetProperties{p.properties()}
	}
}

func (p *parser) placement() Placement {
	if p.accept("AFTER") {
		return Placement{After: p.name()}
	}
	return Placement{First: p.accept("FIRST")}
}
