package sql

// Clone is ADMIN CLONE TABLE source [AS table] FROM "address".
type Clone struct {
	Source, Table TableName
	Address       string
	Properties    Properties
}

// DropSnapshot is DROP SNAPSHOT label ON repository.
type DropSnapshot struct {
	Label, Repository string
	IfExists          bool
}

func (*Clone) statement()        {}
func (*DropSnapshot) statement() {}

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
