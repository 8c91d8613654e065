package plan

import (
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

// BindAsWritten is Bind without moving any condition or reordering any join.
func BindAsWritten(q *sql.Query, catalog Catalog, env *expr.Env) (*Query, error) {
	return bind(q, catalog, env, func(rows operator) operator { return rows })
}
