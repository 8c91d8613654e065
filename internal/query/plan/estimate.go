package plan

import (
	"slices"

	"github.com/doric-db/doric/internal/query/expr"
)

const (
	unknownRows = 1e6
	mostRows    = 1e30
	// rowsPerGroup is a guess at how much GROUP BY shrinks its input.
	rowsPerGroup = 10
)

func (oneRow) estimate() float64        { return 1 }
func (*single) estimate() float64       { return 1 }
func (op *computing) estimate() float64 { return op.input.estimate() }
func (op *windowing) estimate() float64 { return op.input.estimate() }
func (op *sorting) estimate() float64   { return op.input.estimate() }

func (op *filtering) estimate() float64 {
	return max(1, op.input.estimate()*selectivity(expr.And(op.conjuncts...)))
}

func (op *scan) tableRows() float64 {
	if sized, ok := op.relation.(Sized); ok {
		return max(1, float64(sized.EstimatedRows()))
	}
	return unknownRows
}

func (op *scan) estimate() float64 {
	if op.rows == 0 {
		op.rows = max(1, op.tableRows()*selectivity(expr.And(op.conjuncts...)))
	}
	return op.rows
}

func (op *grouping) estimate() float64 {
	if len(op.keys) == 0 {
		return 1
	}
	return max(1, op.input.estimate()/rowsPerGroup)
}

func (op *limiting) estimate() float64 {
	if op.count == NoLimit {
		return op.input.estimate()
	}
	return max(1, min(op.input.estimate(), float64(op.count)))
}

func (op *uniting) estimate() (rows float64) {
	for _, part := range op.parts {
		rows += part.rows.estimate()
	}
	return rows
}

func (op *joining) estimate() float64 {
	if op.rows > 0 {
		return op.rows
	}
	switch left, right := op.left.estimate(), op.right.estimate(); op.kind {
	case SemiJoin:
		op.rows = max(1, min(left/2, max(right, left/rowsPerGroup)))
	case AntiJoin, NotInJoin:
		op.rows = max(1, left/2)
	case MarkJoin:
		op.rows = left
	default:
		op.rows = max(left, right)
	}
	return op.rows
}

// sourceRows returns the size, before any filter or join, of what a column of rows comes from.
func sourceRows(rows operator, number int) float64 {
	switch op := rows.(type) {
	case *scan:
		return op.tableRows()
	case *filtering:
		return sourceRows(op.input, number)
	case *computing:
		return sourceRows(op.input, number)
	case *joining:
		if op.right.outputs().has(number) {
			return sourceRows(op.right, number)
		}
		return sourceRows(op.left, number)
	default:
		return rows.estimate()
	}
}

// selectivity guesses the share of rows for which a condition is true.
func selectivity(e *expr.Expr) float64 {
	const equality = 0.05
	if e.IsTrue() {
		return 1
	}
	if e.Form != expr.CallForm {
		return 0.5
	}
	share := 1.0
	switch e.Name {
	case "and":
		for _, arg := range e.Args {
			share *= selectivity(arg)
		}
		return share
	case "or":
		for _, arg := range e.Args {
			share *= 1 - selectivity(arg)
		}
		return 1 - share
	case "in":
		return min(0.5, equality*float64(len(e.Args)-1))
	case "=", "<=>", "is null", "like", "regexp":
		return equality
	default:
		if slices.Contains([]string{"<>", "not in", "is not null", "not like", "not regexp"}, e.Name) {
			return 1 - equality
		}
		return 0.4
	}
}
