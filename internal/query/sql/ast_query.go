package sql

import "strings"

// Statement is a pointer to one of the statement types.
type Statement interface{ statement() }

// TableName is a table, or another object of a database. Database is empty if none was written.
type TableName struct {
	Pos
	Database, Name string
}

func (n TableName) String() string {
	if n.Database == "" {
		return n.Name
	}
	return n.Database + "." + n.Name
}

// Properties is a list of "key" = "value". The keys are distinct and in lower case.
type Properties map[string]string

// Query is a whole query: [WITH ..] Body [ORDER BY ..] [LIMIT ..] [INTO OUTFILE ..].
type Query struct {
	Pos
	With    []NamedQuery
	Body    QueryBody
	OrderBy []OrderItem
	// Limit and Offset are each nil, an integer Literal or a Param.
	Limit, Offset Expr
	// Outfile and Settings, which is its /*+ SET_VAR(..) */ hints, are only on a statement's outermost query.
	Outfile  *Outfile
	Settings []SetItem
}

// QueryBody is a *Select, a *SetOperation, or a *Query that was in parentheses.
type QueryBody interface{ queryBody() }

// NamedQuery is one item of WITH.
type NamedQuery struct {
	Pos
	Name    string
	Columns []string // May be empty.
	Query   *Query
}

// OrderItem is one sort key.
type OrderItem struct {
	Expr       Expr
	Descending bool
	NullsFirst bool // As written, or else true when ascending.
}

// Outfile is INTO OUTFILE.
type Outfile struct {
	Path       string
	Format     string // Lower case; empty if none was written.
	Properties Properties
}

// Select is one SELECT, up to its HAVING and QUALIFY clauses.
type Select struct {
	Pos
	Distinct bool
	Items    []SelectItem
	From     TableExpr // Nil without FROM, or for FROM DUAL.
	Where    Expr
	GroupBy  []Expr
	Having   Expr
	Qualify  Expr
}

// SelectItem is one result column, or a *Star.
type SelectItem struct {
	Expr  Expr
	Alias string
	Text  string // The expression as it was written.
}

// Name returns what the result calls the item.
func (s SelectItem) Name() string {
	if s.Alias != "" {
		return s.Alias
	}
	if n, ok := s.Expr.(*Name); ok {
		return n.Parts[len(n.Parts)-1]
	}
	return strings.Clone(s.Text)
}

// SetKind is a way to combine two queries.
type SetKind uint8

// The set operations.
const (
	Union SetKind = iota
	Intersect
	Except
)

// SetOperation is Left UNION [ALL] Right, or the like.
type SetOperation struct {
	Pos
	Kind        SetKind
	All         bool
	Left, Right QueryBody
}

// TableExpr is a *Table, *DerivedTable, *TableFunction or *Join.
type TableExpr interface {
	Position() Pos
	tableExpr()
}

// Table is a table, or an item of WITH, by name.
type Table struct {
	TableName
	Alias      string
	Partitions []string
	Tablets    []uint64
}

// DerivedTable is a query in FROM.
type DerivedTable struct {
	Pos
	Query   *Query
	Alias   string   // May be empty.
	Columns []string // May be empty.
}

// TableFunction is name("key" = "value", ..) in FROM. Name is in lower case.
type TableFunction struct {
	Pos
	Name       string
	Properties Properties
	Alias      string
}

// JoinKind says which rows a join returns.
type JoinKind uint8

// The kinds of join. A comma, and CROSS JOIN, are an InnerJoin with no condition.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	LeftSemiJoin
	LeftAntiJoin
	RightSemiJoin
	RightAntiJoin
)

// Join is two table expressions, with On, Using or neither.
type Join struct {
	Pos
	Kind        JoinKind
	Left, Right TableExpr
	On          Expr
	Using       []string
}

// Explain is EXPLAIN [ANALYZE] Query.
type Explain struct {
	Analyze bool
	Query   *Query
}

// Assignment is "column = expression". In a load's column list, a bare name has no Value.
type Assignment struct {
	Pos
	Column string
	Value  Expr
}

func (*Query) statement()   {}
func (*Explain) statement() {}

func (*Query) queryBody()        {}
func (*Select) queryBody()       {}
func (*SetOperation) queryBody() {}

func (*Table) tableExpr()         {}
func (*DerivedTable) tableExpr()  {}
func (*TableFunction) tableExpr() {}
func (*Join) tableExpr()          {}
