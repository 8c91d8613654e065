package load

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
)

// evaluator is an expression whose errors spoil only their own rows.
type evaluator struct {
	*expr.Evaluator
	expression *expr.Expr
	result     *column.Vector
	failures   []column.Failure
}

func newEvaluator(e *expr.Expr) *evaluator {
	if e == nil {
		return nil
	}
	return &evaluator{Evaluator: expr.NewEvaluator(e), expression: e}
}

// evaluate makes each failed row NULL and lists it.
func (e *evaluator) evaluate(b *column.Batch) (*column.Vector, []column.Failure) {
	if v, err := e.Eval(b); err == nil {
		return v, nil
	}
	e.result, e.failures = column.NewVector(e.expression.Type), e.failures[:0]
	e.bisect(b, expr.Columns(e.expression), 0, b.Rows)
	return e.result, e.failures
}

func (e *evaluator) bisect(b *column.Batch, used []int, lo, hi int) {
	part := &column.Batch{Rows: hi - lo, Columns: make([]*column.Vector, len(b.Columns))}
	for _, i := range used {
		part.Columns[i] = b.Columns[i].Slice(lo, hi)
	}
	switch v, err := e.Eval(part); {
	case err == nil:
		e.result.AppendRange(v, 0, part.Rows)
	case part.Rows == 1:
		e.result.AppendNull()
		e.failures = append(e.failures, column.Failure{Row: lo, Err: err})
	default:
		e.bisect(b, used, lo, (lo+hi)/2)
		e.bisect(b, used, (lo+hi)/2, hi)
	}
}
