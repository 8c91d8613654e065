package plan

import (
	"math"
	"slices"

	"github.com/doric-db/doric/internal/query/expr"
)

// joinGraph is inputs that inner joins connect, and so may be joined in any order.
type joinGraph struct {
	inputs     []*joinInput
	conditions []*expr.Expr
	semiJoins  []*joining
	// distinct guesses how many values each column that is joined on has.
	distinct map[int]float64
	// tableRows holds, for those columns, the unfiltered size of what they come from.
	tableRows map[int]float64
}

type joinInput struct {
	rows    operator
	columns columnSet
	size    float64
}

// orderJoins plans a tree of inner joins. It joins next the two inputs whose
// result is smallest, and two that no condition connects only when it must.
func orderJoins(root operator, conjuncts []*expr.Expr) operator {
	g := &joinGraph{}
	g.add(root)
	g.conditions = append(g.conditions, conjuncts...)
	var volatile []*expr.Expr
	volatile, g.conditions = partition(g.conditions, (*expr.Expr).Volatile)
	for _, in := range g.inputs {
		in.rows = in.rows.push(g.takeFilters(in.columns))
		in.size = in.rows.estimate()
	}
	g.guessDistinct()
	for g.placeSemiJoins(); len(g.inputs) > 1; g.placeSemiJoins() {
		g.joinBestPair()
	}
	return filtered(g.inputs[0].rows, append(g.conditions, volatile...))
}

// sinks reports whether a semi join may be moved among the inner joins below it.
func (op *joining) sinks() bool {
	return !slices.ContainsFunc(op.conditions, (*expr.Expr).Volatile)
}

func (g *joinGraph) add(rows operator) {
	switch op := rows.(type) {
	case *filtering:
		if !slices.ContainsFunc(op.conjuncts, (*expr.Expr).Volatile) {
			g.add(op.input)
			g.conditions = append(g.conditions, factored(op.conjuncts)...)
			return
		}
	case *joining:
		if op.kind == InnerJoin {
			g.add(op.left)
			g.add(op.right)
			g.conditions = append(g.conditions, op.conditions...)
			return
		}
		if op.kind == SemiJoin && op.sinks() {
			g.add(op.left)
			var own []*expr.Expr
			own, op.conditions = partition(op.conditions, op.right.outputs().canTest)
			op.right, g.semiJoins = op.right.push(own), append(g.semiJoins, op)
			return
		}
	}
	g.inputs = append(g.inputs, &joinInput{rows: rows, columns: rows.outputs()})
}

// takeFilters removes the conditions on one input, and adds what each OR across inputs implies about it.
func (g *joinGraph) takeFilters(columns columnSet) (filters []*expr.Expr) {
	filters, g.conditions = partition(g.conditions, columns.canTest)
	for _, condition := range g.conditions {
		if condition.IsCall("or") {
			filters = append(filters, expr.Conjuncts(keepInAlternatives(condition, columns.canTest))...)
		}
	}
	return filters
}

// placeSemiJoins applies each semi join to the first input that has its columns
// and is larger than the subquery, or else at the very end.
func (g *joinGraph) placeSemiJoins() {
	g.semiJoins = slices.DeleteFunc(g.semiJoins, func(op *joining) bool {
		for _, in := range g.inputs {
			if len(g.inputs) == 1 || op.right.estimate() < in.size && in.columns.union(op.right.outputs()).covers(op.conditions...) {
				op.left, in.rows = in.rows, op
				in.size = op.estimate()
				return true
			}
		}
		return false
	})
}

// guessDistinct takes the smallest table among columns that are joined to each other to list their values once each.
func (g *joinGraph) guessDistinct() {
	g.distinct, g.tableRows = map[int]float64{}, map[int]float64{}
	var equalities []columnSet
	for _, condition := range g.conditions {
		if !condition.IsCall("=") {
			continue
		}
		columns := expr.Columns(condition)
		equalities = append(equalities, columns)
		for _, c := range columns {
			g.tableRows[c] = 1
			if i := slices.IndexFunc(g.inputs, func(in *joinInput) bool { return in.columns.has(c) }); i >= 0 {
				g.tableRows[c] = sourceRows(g.inputs[i].rows, c)
			}
			g.distinct[c] = g.tableRows[c]
		}
	}
	for range len(g.inputs) - 1 {
		for _, columns := range equalities {
			least := leastOf(g.distinct, columns)
			for _, c := range columns {
				g.distinct[c] = least
			}
		}
	}
}

func leastOf(values map[int]float64, columns columnSet) float64 {
	least := math.Inf(1)
	for _, c := range columns {
		least = min(least, values[c])
	}
	return least
}

// link is the conditions that two inputs share, and what they are guessed to do.
type link struct {
	conditions []*expr.Expr
	keyValues  float64 // How many values the keys take together.
	mostValues float64 // They cannot take more than a table has rows.
	kept       float64 // The share of pairs that the other conditions keep.
}

func (g *joinGraph) links() map[[2]int]*link {
	links := map[[2]int]*link{}
	for _, condition := range g.conditions {
		columns := columnSet(expr.Columns(condition))
		var touched []int
		for i, in := range g.inputs {
			if slices.ContainsFunc(columns, in.columns.has) {
				touched = append(touched, i)
			}
		}
		if len(touched) != 2 {
			continue
		}
		pair := [2]int(touched)
		if links[pair] == nil {
			links[pair] = &link{keyValues: 1, mostValues: 1, kept: 1}
		}
		k := links[pair]
		k.conditions = append(k.conditions, condition)
		if _, _, ok := joinKeys(condition, g.inputs[pair[0]].columns, g.inputs[pair[1]].columns); ok && condition.IsCall("=") {
			k.keyValues *= leastOf(g.distinct, columns)
			k.mostValues = max(k.mostValues, leastOf(g.tableRows, columns))
		} else {
			k.kept *= selectivity(condition)
		}
	}
	return links
}

func (g *joinGraph) joinBestPair() {
	links := g.links()
	best, bestSize, bestLinked := [2]int{}, math.Inf(1), false
	for j, right := range g.inputs {
		for i, left := range g.inputs[:j] {
			k, size := links[[2]int{i, j}], left.size*right.size
			if k != nil {
				size *= k.kept / min(k.keyValues, k.mostValues)
			}
			if linked := k != nil; linked && !bestLinked || linked == bestLinked && size < bestSize || j == 1 {
				best, bestSize, bestLinked = [2]int{i, j}, size, linked
			}
		}
	}
	left, right := g.inputs[best[0]], g.inputs[best[1]]
	op := &joining{kind: InnerJoin, left: left.rows, right: right.rows, rows: min(max(bestSize, 1), mostRows)}
	if k := links[best]; k != nil {
		op.conditions = k.conditions
		taken := k.conditions // They are in the order of g.conditions.
		_, g.conditions = partition(g.conditions, func(e *expr.Expr) bool {
			if len(taken) == 0 || e != taken[0] {
				return false
			}
			taken = taken[1:]
			return true
		})
	}
	*left = joinInput{rows: op, columns: left.columns.union(right.columns), size: op.rows}
	g.inputs = slices.Delete(g.inputs, best[1], best[1]+1)
}

// joinKeys returns the sides of a condition that equates something of the left with something of the right.
func joinKeys(condition *expr.Expr, left, right columnSet) (leftKey, rightKey *expr.Expr, ok bool) {
	if !condition.IsCall("=") && !condition.IsCall("<=>") || condition.Args[1].Form == expr.ConstantForm || condition.Volatile() {
		return nil, nil, false
	}
	if leftKey, rightKey = condition.Args[0], condition.Args[1]; !left.covers(leftKey) {
		leftKey, rightKey = rightKey, leftKey
	}
	return leftKey, rightKey, left.covers(leftKey) && right.covers(rightKey)
}
