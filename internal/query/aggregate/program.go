package aggregate

import (
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
)

// Program computes some calls together, sharing the folds that they have in common.
type Program struct {
	Lanes   []*Lane
	calls   []*Call
	results []result
}

// Lane is the folds that see the same rows: all of them, or the distinct ones.
type Lane struct {
	Args []*expr.Expr
	// Distinct lanes see each value of Args once in each group.
	Distinct bool
	// Tallied lanes are distinct, and get one more argument: how often the value occurred.
	Tallied bool
	// StateTypes lists the columns of a State. The first counts rows, unless there is no fold.
	StateTypes []column.Type

	folds []foldSpec
}

type foldSpec struct {
	name       string
	args       []int
	start, end int // Its columns of the state.
	create     func() fold
}

// result computes a call into out from the state columns of each lane, for n groups.
type result func(out *column.Vector, lanes [][]*column.Vector, n int) error

// stateRef finds one fold's columns among those of all lanes.
type stateRef struct{ lane, start, end int }

func (r stateRef) of(lanes [][]*column.Vector) []*column.Vector { return lanes[r.lane][r.start:r.end] }

// Compile returns the program of some calls. It has at least one lane.
func Compile(calls []*Call) *Program {
	p := &Program{calls: calls}
	for _, c := range calls {
		p.results = append(p.results, p.compile(c))
	}
	if len(p.Lanes) == 0 {
		p.Lanes = []*Lane{{}}
	}
	return p
}

// lane returns the number of the lane that a call's arguments go through.
func (p *Program) lane(args []*expr.Expr, distinct, tallied bool) int {
	i := slices.IndexFunc(p.Lanes, func(l *Lane) bool {
		return l.Distinct == distinct && l.Tallied == tallied && (!distinct || sameExprs(l.Args, args))
	})
	if i < 0 {
		i, p.Lanes = len(p.Lanes), append(p.Lanes, &Lane{Distinct: distinct, Tallied: tallied})
		if distinct {
			p.Lanes[i].Args = args
		}
		p.fold(i, "rows", nil, []column.Type{bigint}, func() fold { return new(rowCount) })
	}
	return i
}

// positions returns where a lane has each of args, adding those that it lacks.
func (l *Lane) positions(args []*expr.Expr) []int {
	positions := make([]int, len(args))
	for i, arg := range args {
		if positions[i] = slices.IndexFunc(l.Args, arg.Equal); positions[i] < 0 {
			positions[i], l.Args = len(l.Args), append(l.Args, arg)
		}
	}
	return positions
}

// fold adds a fold to a lane, unless it has one of that name and those arguments.
func (p *Program) fold(lane int, name string, args []int, state []column.Type, create func() fold) stateRef {
	l := p.Lanes[lane]
	i := slices.IndexFunc(l.folds, func(f foldSpec) bool { return f.name == name && slices.Equal(f.args, args) })
	if i < 0 {
		start := len(l.StateTypes)
		i, l.folds = len(l.folds), append(l.folds, foldSpec{name, args, start, start + len(state), create})
		l.StateTypes = append(l.StateTypes, state...)
	}
	return stateRef{lane, l.folds[i].start, l.folds[i].end}
}

// Finish sets out[i] to the result of call i for each group, given a state for
// each lane. The results are valid while the states are unchanged.
func (p *Program) Finish(out []*column.Vector, states []*State) error {
	lanes := make([][]*column.Vector, len(states))
	for i, s := range states {
		lanes[i] = s.Columns()
	}
	for i, finish := range p.results {
		out[i].Reset()
		if err := finish(out[i], lanes, states[0].groups); err != nil {
			return fmt.Errorf("%s as %s: %w", p.calls[i], p.calls[i].Type, err)
		}
	}
	return nil
}

// Tally returns the program that finds a distinct lane's values, when grouped by them.
func (l *Lane) Tally() *Program {
	if l.Tallied {
		return Compile([]*Call{{Name: "count", Type: bigint}})
	}
	return Compile(nil)
}

// Grows reports whether a group's state grows with its rows.
func (l *Lane) Grows() bool {
	return slices.ContainsFunc(l.folds, func(f foldSpec) bool { return f.name == "collect" || f.name == "sketch" })
}

// Adds reports whether every column of the state is a plain total, of integers or floats.
func (l *Lane) Adds() bool {
	return !slices.ContainsFunc(l.folds, func(f foldSpec) bool {
		return f.name != "rows" && f.name != "nulls" && f.name != "sum" || l.StateTypes[f.start].Layout() == column.WideLayout
	})
}

// TakesNarrow reports whether one of Args may come in Ints, unscaled, though its type is of WideLayout.
func (l *Lane) TakesNarrow(arg int) bool {
	return !slices.ContainsFunc(l.folds, func(f foldSpec) bool { return f.name != "sum" && f.name != "nulls" && slices.Contains(f.args, arg) })
}
