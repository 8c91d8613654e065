package sql

// Walk calls visit on e and, wherever that returns true, on the operands in the
// order written. It does not enter subqueries. e may be nil.
func Walk(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	walk := func(operands ...Expr) {
		for _, x := range operands {
			Walk(x, visit)
		}
	}
	walkOrder := func(items []OrderItem) {
		for _, item := range items {
			walk(item.Expr)
		}
	}
	switch e := e.(type) {
	case *Unary:
		walk(e.X)
	case *Binary:
		walk(e.Left, e.Right)
	case *Logical:
		walk(e.Terms...)
	case *IsNull:
		walk(e.X)
	case *Between:
		walk(e.X, e.Low, e.High)
	case *In:
		walk(e.X)
		walk(e.List...)
	case *Tuple:
		walk(e.Items...)
	case *Case:
		walk(e.Operand)
		for _, w := range e.Whens {
			walk(w.Condition, w.Result)
		}
		walk(e.Else)
	case *Cast:
		walk(e.X)
	case *Interval:
		walk(e.Value)
	case *Call:
		walk(e.Args...)
		walkOrder(e.OrderBy)
		if e.Over != nil {
			walk(e.Over.PartitionBy...)
			walkOrder(e.Over.OrderBy)
		}
	}
}
