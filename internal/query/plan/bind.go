// Package plan turns a parsed query into the tree of steps that exec runs.
//
// The binder gives every column of a query one number, and builds operators that
// refer to columns by it. The optimiser moves conditions down and orders joins
// without renumbering anything. Only then are operators lowered to nodes, which
// read their inputs by position and carry no column that nothing needs.
// Optimising never changes an answer, and an estimate only ever costs time.
package plan

import (
	"errors"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

// ErrUnknownColumn means that a name is not that of a column.
var ErrUnknownColumn = errors.New("unknown column")

// Session gives the values that are fixed for a statement, as constants.
type Session interface {
	Variable(v *sql.Variable) (*expr.Expr, error)
	// Parameter returns the value of a "?". While a statement is only being prepared, NULL will do.
	Parameter(index int) (*expr.Expr, error)
	// Function returns the value of a function of no argument, such as DATABASE(), or nil if it is not the session's.
	Function(name string) *expr.Expr
}

// Catalog finds what a query reads. A Relation that it returns may also be Sized or PartlyHidden.
type Catalog interface {
	Session
	Table(t *sql.Table) (Relation, error)
	TableFunction(f *sql.TableFunction) (Relation, error)
}

// Sized is a Relation that knows about how many rows it has, which orders joins.
type Sized interface {
	EstimatedRows() int64
}

// PartlyHidden is a Relation whose last fields are left out of a star.
type PartlyHidden interface {
	VisibleFields() int
}

// Query is a query ready to run.
type Query struct {
	Root    Node
	Fields  []column.Field
	Origins []Origin // One for each field.
}

// Origin says which field of a relation a result column is. Relation is nil if the column is computed.
type Origin struct {
	Relation Relation
	Field    int
	Outer    bool // An outer join may make it NULL.
}

// Limits on a query, with WITH items and aliases written out, all well above real use.
const (
	maxSelects         = 20_000
	maxTables          = 4096
	maxResultColumns   = 4 * column.MaxColumns
	maxCalls           = 8192 // Of aggregate functions in one SELECT, and likewise over one window.
	maxSteps           = 512  // Subqueries and windows in one SELECT.
	maxJoinedTables    = 128
	maxExpressionSize  = 2_000_000
	maxExpressionCalls = 100_000
)

// binder holds what is common to a whole statement.
type binder struct {
	env     *expr.Env
	session Session // May be nil.
	catalog Catalog // May be nil.

	columns      []*expr.Expr // By number.
	scans        []*scan
	firstParts   map[int]int // For a scan's struct, the number of its first field.
	selects      int
	steps        map[*operator]int // How many subqueries and windows the clauses have added to their rows.
	hasOuterJoin bool
}

// Bind resolves the names in a query and plans it.
func Bind(q *sql.Query, catalog Catalog, env *expr.Env) (*Query, error) {
	return bind(q, catalog, env, func(rows operator) operator { return rows.push(nil) })
}

func bind(q *sql.Query, catalog Catalog, env *expr.Env, optimise func(operator) operator) (*Query, error) {
	b := &binder{env: env, session: catalog, catalog: catalog}
	r, err := b.query(q, surroundings{})
	if err != nil {
		return nil, err
	}
	bound := &Query{Fields: make([]column.Field, len(r.exprs)), Origins: make([]Origin, len(r.exprs))}
	for i, e := range r.exprs {
		bound.Fields[i], bound.Origins[i] = column.Field{Name: r.names[i], Type: e.Type}, b.origin(e)
	}
	l := &lowerer{binder: b, positions: make([]int, len(b.columns))}
	bound.Root = l.project(optimise(r.rows), r.exprs)
	if l.err != nil {
		return nil, sql.Errorf(q.Pos, "%w", l.err)
	}
	return bound, nil
}

func (b *binder) origin(e *expr.Expr) Origin {
	for _, s := range b.scans {
		if field := e.Column - s.first; e.Form == expr.ColumnForm && field >= 0 && field < len(s.parts) && s.parts[field].path == nil {
			return Origin{Relation: s.relation, Field: field, Outer: b.hasOuterJoin}
		}
	}
	return Origin{}
}

// newColumn numbers a column.
func (b *binder) newColumn(t column.Type, label string) *expr.Expr {
	b.columns = append(b.columns, expr.Column(len(b.columns), t, label))
	return b.columns[len(b.columns)-1]
}

// Row is the columns that an expression outside a query may name: those of a
// load's input, or of the table of a DELETE or UPDATE.
type Row struct {
	Table   string // What may qualify a name, if anything.
	Fields  []column.Field
	Env     *expr.Env
	Session Session // May be nil.
}

// Bind returns e reading the fields by position.
func (r Row) Bind(e sql.Expr) (*expr.Expr, error) {
	b := &binder{env: r.Env, session: r.Session}
	c := clause{binder: b, name: "this expression", names: &scope{columns: b.number(r.Fields, "", r.Table)}}
	bound := c.bind(e)
	return bound, c.err
}

// BindCondition is Bind for a condition, which it returns as a BOOLEAN.
func (r Row) BindCondition(e sql.Expr) (*expr.Expr, error) {
	bound, err := r.Bind(e)
	if err != nil {
		return nil, err
	}
	return r.Env.Condition(bound)
}

// BindScalar returns e reading the fields by position.
func BindScalar(e sql.Expr, fields []column.Field, env *expr.Env) (*expr.Expr, error) {
	return Row{Fields: fields, Env: env}.Bind(e)
}

// BindCondition is BindScalar for a condition, which it returns as a BOOLEAN.
func BindCondition(e sql.Expr, fields []column.Field, env *expr.Env) (*expr.Expr, error) {
	return Row{Fields: fields, Env: env}.BindCondition(e)
}
