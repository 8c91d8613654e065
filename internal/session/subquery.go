package session

import (
	"errors"
	"fmt"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/exec"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
)

// maxSubqueryRows bounds the values of IN (SELECT ..) outside a query, where they become a list.
const maxSubqueryRows = 1_000_000

// bindRow binds an expression that is not part of a query. Its subqueries, which
// cannot see the row, run first, and their values take their place as parameters.
func (x *statement) bindRow(row plan.Row, e sql.Expr) (_ *expr.Expr, err error) {
	e = sql.Rewrite(e, func(e sql.Expr) sql.Expr {
		if err == nil {
			e, err = x.withoutSubquery(e)
		}
		return e
	})
	if err != nil {
		return nil, err
	}
	row.Env, row.Session = &x.env, x
	return row.Bind(e)
}

func (x *statement) withoutSubquery(e sql.Expr) (sql.Expr, error) {
	switch e := e.(type) {
	case *sql.Subquery, *sql.Exists:
		values, err := x.columnOf(&sql.Query{Body: &sql.Select{Items: []sql.SelectItem{{Expr: e}}}})
		if err != nil {
			return e, err
		}
		return values[0], nil
	case *sql.In:
		if e.Query == nil {
			break
		}
		values, err := x.columnOf(&sql.Query{Body: &sql.Select{
			Distinct: true, Items: []sql.SelectItem{{Expr: &sql.Star{}}}, From: &sql.DerivedTable{Query: e.Query},
		}})
		if len(values) == 0 {
			x.args = append(x.args, expr.Bool(e.Not))
			return &sql.Param{Index: len(x.args) - 1}, err
		}
		return &sql.In{Pos: e.Pos, X: e.X, List: values, Not: e.Not}, err
	}
	return e, nil
}

// columnOf runs a query of one column and returns a new parameter for each row.
func (x *statement) columnOf(q *sql.Query) (values []sql.Expr, _ error) {
	bound, err := plan.Bind(q, x, &x.env)
	if err != nil {
		return nil, err
	}
	if len(bound.Fields) != 1 {
		return nil, errors.New("the subquery must return one column")
	}
	err = exec.Run(x.ctx, bound.Root, x.Exec, func(rows *column.Batch) error {
		if len(values)+rows.Rows > maxSubqueryRows {
			return fmt.Errorf("a subquery outside SELECT may return at most %d distinct values", maxSubqueryRows)
		}
		kept := rows.Columns[0].Clone()
		for i := range rows.Rows {
			values, x.args = append(values, &sql.Param{Index: len(x.args)}), append(x.args, expr.Constant(kept.Slice(i, i+1)))
		}
		return nil
	})
	return values, err
}
