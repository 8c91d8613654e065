package load

import (
	"errors"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

func bindScalar(sql.Expr, []column.Field, *expr.Env) (*expr.Expr, error) {
	return nil, errors.ErrUnsupported
}

var bindCondition = bindScalar
