package sql

// Rewrite returns a copy of e in which each node, operands first, is replaced by
// what with returns for it. It does not enter subqueries or a Call's clauses. e may be nil.
func Rewrite(e Expr, with func(Expr) Expr) Expr {
	one := func(x Expr) Expr { return Rewrite(x, with) }
	all := func(operands []Expr) (rewritten []Expr) {
		for _, x := range operands {
			rewritten = append(rewritten, one(x))
		}
		return rewritten
	}
	switch e := e.(type) {
	case nil:
		return nil
	case *Unary:
		return with(&Unary{e.Pos, e.Op, one(e.X)})
	case *Binary:
		return with(&Binary{e.Pos, e.Op, one(e.Left), one(e.Right)})
	case *Logical:
		return with(&Logical{e.Pos, e.Op, all(e.Terms)})
	case *IsNull:
		return with(&IsNull{e.Pos, one(e.X), e.Not})
	case *Between:
		return with(&Between{e.Pos, one(e.X), one(e.Low), one(e.High), e.Not})
	case *In:
		return with(&In{e.Pos, one(e.X), all(e.List), e.Query, e.Not})
	case *Tuple:
		return with(&Tuple{e.Pos, all(e.Items)})
	case *Case:
		c := &Case{Pos: e.Pos, Operand: one(e.Operand), Else: one(e.Else)}
		for _, w := range e.Whens {
			c.Whens = append(c.Whens, When{one(w.Condition), one(w.Result)})
		}
		return with(c)
	case *Cast:
		return with(&Cast{e.Pos, one(e.X), e.Type, e.Try})
	case *Interval:
		return with(&Interval{e.Pos, one(e.Value), e.Unit})
	case *Call:
		c := *e
		c.Args = all(e.Args)
		return with(&c)
	default:
		return with(e)
	}
}
