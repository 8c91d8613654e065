package plan

import (
	"slices"

	"github.com/doric-db/doric/internal/query/expr"
)

func (op oneRow) push(conjuncts []*expr.Expr) operator { return filtered(op, conjuncts) }

func (op *scan) push(conjuncts []*expr.Expr) operator {
	op.conjuncts = conjuncts
	return op
}

func (op *filtering) push(conjuncts []*expr.Expr) operator {
	return op.input.push(append(factored(op.conjuncts), conjuncts...))
}

func (op *computing) push(conjuncts []*expr.Expr) operator {
	below, above := rewriteFor(conjuncts, op.results, op.exprs)
	op.input = op.input.push(below)
	return filtered(op, above)
}

// rewriteFor returns the conjuncts that can be tested before columns are computed from values, rewritten so, and the others.
func rewriteFor(conjuncts, columns, values []*expr.Expr) (below, above []*expr.Expr) {
	const mostGrowth = 1000 // Each level of derived tables could otherwise double a conjunct.
	for _, conjunct := range conjuncts {
		if rewritten := substitute(conjunct, columns, values); rewritten.Size() > conjunct.Size()+mostGrowth || rewritten.Volatile() {
			above = append(above, conjunct)
		} else {
			below = append(below, expr.Conjuncts(rewritten)...)
		}
	}
	return below, above
}

func (op *grouping) push(conjuncts []*expr.Expr) operator {
	keys := columnSet(expr.Columns(op.keyColumns...))
	onKeys, others := partition(conjuncts, func(e *expr.Expr) bool { return len(keys) > 0 && keys.covers(e) })
	below, above := rewriteFor(onKeys, op.keyColumns, op.keys)
	op.input = op.input.push(below)
	return filtered(op, append(above, others...))
}

func (op *windowing) push(conjuncts []*expr.Expr) operator {
	plain, _ := partition(op.partition, func(e *expr.Expr) bool { return e.Form == expr.ColumnForm })
	below, above := partition(conjuncts, columnSet(expr.Columns(plain...)).canTest)
	op.input = op.input.push(below)
	return filtered(op, above)
}

func (op *sorting) push(conjuncts []*expr.Expr) operator {
	op.input = op.input.push(conjuncts)
	return op
}

func (op *limiting) push(conjuncts []*expr.Expr) operator {
	if step, ok := op.input.(*computing); ok { // So that a limit meets the sort of a derived table.
		op.input, step.input = step.input, op
		return step.push(conjuncts)
	}
	op.input = op.input.push(nil)
	return filtered(op, conjuncts)
}

func (op *single) push(conjuncts []*expr.Expr) operator {
	op.input = op.input.push(nil)
	return filtered(op, conjuncts)
}

func (op *uniting) push(conjuncts []*expr.Expr) operator {
	for i, part := range op.parts {
		own := make([]*expr.Expr, len(conjuncts))
		for k, conjunct := range conjuncts {
			own[k] = substitute(conjunct, op.results, part.exprs)
		}
		op.parts[i].rows = part.rows.push(own)
	}
	return op
}

func (op *joining) push(conjuncts []*expr.Expr) operator {
	op.conditions = factored(op.conditions)
	op.simplifyOuter(conjuncts)
	if op.kind == InnerJoin || op.kind == SemiJoin && op.sinks() {
		return orderJoins(op, conjuncts)
	}
	var toLeft, toRight []*expr.Expr
	if op.kind != FullJoin {
		toLeft, conjuncts = partition(conjuncts, op.left.outputs().canTest)
		toRight, op.conditions = partition(op.conditions, op.right.outputs().canTest)
	}
	op.left, op.right = op.left.push(toLeft), op.right.push(toRight)
	return filtered(op, conjuncts)
}

// simplifyOuter stops an outer join from padding a side with NULLs that the conjuncts would then refuse.
func (op *joining) simplifyOuter(conjuncts []*expr.Expr) {
	refuses := func(side operator) bool {
		columns := side.outputs()
		return slices.ContainsFunc(conjuncts, func(e *expr.Expr) bool { return expr.RejectsNull(e, columns.has) })
	}
	if op.kind == FullJoin && refuses(op.right) {
		op.kind, op.left, op.right = LeftJoin, op.right, op.left
	}
	if op.kind == FullJoin && refuses(op.left) {
		op.kind = LeftJoin
	}
	if op.kind == LeftJoin && refuses(op.right) {
		op.kind = InnerJoin
	}
}

// factored rewrites each (a AND b) OR (a AND c) as the two conjuncts a and b OR c.
func factored(conjuncts []*expr.Expr) (result []*expr.Expr) {
	const mostFactored = 1000 // Each conjunct of the first alternative is compared with all the others.
	for _, conjunct := range conjuncts {
		if !conjunct.IsCall("or") || conjunct.Args[0].Calls() > mostFactored || conjunct.Volatile() {
			result = append(result, conjunct)
			continue
		}
		common := expr.Conjuncts(conjunct.Args[0])
		for _, alternative := range conjunct.Args[1:] {
			own := expr.Conjuncts(alternative)
			common = slices.DeleteFunc(common, func(e *expr.Expr) bool { return !slices.ContainsFunc(own, e.Equal) })
		}
		if len(common) > 0 {
			conjunct = keepInAlternatives(conjunct, func(e *expr.Expr) bool { return !slices.ContainsFunc(common, e.Equal) })
		}
		result = append(append(result, common...), expr.Conjuncts(conjunct)...)
	}
	return result
}

// keepInAlternatives returns an OR with only some conjuncts of each alternative, which the whole implies.
func keepInAlternatives(or *expr.Expr, keep func(*expr.Expr) bool) *expr.Expr {
	alternatives := make([]*expr.Expr, len(or.Args))
	for i, alternative := range or.Args {
		kept, _ := partition(expr.Conjuncts(alternative), keep)
		alternatives[i] = expr.And(kept...)
	}
	return expr.Or(alternatives...)
}
