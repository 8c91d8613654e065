package aggregate

import (
	"math"
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

// builder adds the folds of one call to a program.
type builder struct {
	*Call
	program *Program
	lane    int
	args    []int
	types   []column.Type
}

func (p *Program) compile(c *Call) result {
	if c.Name == "count_by_enum" {
		return p.compileEnum(c)
	}
	args := c.Args
	if c.Distinct && len(c.Orders) > 0 && c.Args[0].Equal(c.Args[1]) {
		args = args[:1] // It is ordered by itself.
	}
	b := builder{Call: c, program: p, lane: p.lane(args, c.Distinct, false)}
	b.args = p.Lanes[b.lane].positions(c.Args)
	for _, arg := range c.Args {
		b.types = append(b.types, arg.Type)
	}
	own := len(c.Args) - len(c.Orders)
	switch c.Name {
	case "group_concat", "array_agg", "collect_list", "collect_set":
		return b.ordered()
	}
	b.args, b.types = b.args[:own], b.types[:own]
	switch c.Name {
	case "count":
		return b.count()
	case "count_if", "sum", "avg":
		return b.sum()
	case "min", "max", "bit_and", "bit_or", "bit_xor":
		if layout := c.Type.Layout(); layout == column.IntLayout || layout == column.FloatLayout {
			return b.words()
		}
		return b.pick()
	case "any_value", "min_by", "max_by":
		return b.pick()
	case "approx_count_distinct":
		return b.sketch()
	case "median", "percentile", "percentile_approx":
		return b.percentile()
	default:
		return b.deviation()
	}
}

func (b builder) fold(name string, create func() fold, state ...column.Type) stateRef {
	return b.program.fold(b.lane, name, b.args, state, create)
}

// ints returns a BIGINT column of a state, which may be nil.
func ints(v *column.Vector, n int) []int64 {
	if v == nil {
		return make([]int64, n)
	}
	return v.Ints
}

// present returns a function that gives each group's number of rows with no NULL argument.
func (b builder) present() func(lanes [][]*column.Vector, n int) []int64 {
	if len(b.args) == 0 {
		return func(lanes [][]*column.Vector, n int) []int64 { return ints(lanes[b.lane][0], n) }
	}
	ref := b.fold("nulls", func() fold { return new(nullCount) }, bigint)
	return func(lanes [][]*column.Vector, n int) []int64 {
		counts := ints(lanes[b.lane][0], n)
		if nulls := ref.of(lanes)[0]; nulls != nil {
			counts = slices.Clone(counts)
			for i, count := range nulls.Ints {
				counts[i] -= count
			}
		}
		return counts
	}
}

func setNullWhereZero(out *column.Vector, counts []int64) {
	if least, _ := simd.MinMaxInts(counts); least > 0 {
		return
	}
	for i, count := range counts {
		if count == 0 {
			out.SetNull(i)
		}
	}
}

func resize(out *column.Vector, n int) {
	memory.ReserveRows(out, n)
	out.Resize(n)
}

func (b builder) count() result {
	present := b.present()
	return func(out *column.Vector, lanes [][]*column.Vector, n int) error {
		resize(out, n)
		copy(out.Ints, present(lanes, n))
		return nil
	}
}

func (b builder) sum() result {
	var ref stateRef
	switch t := b.types[0]; t.Layout() {
	case column.FloatLayout:
		ref = b.fold("sum", func() fold { return &floatSum{single{column.Vector{Type: double}}} }, double)
	case column.WideLayout:
		ref = b.fold("sum", func() fold { return &wideSum{single: single{column.Vector{Type: t}}} }, t, bigint)
	default:
		ref = b.fold("sum", func() fold { return new(intSum) }, bigint, bigint)
	}
	present := b.present()
	return func(out *column.Vector, lanes [][]*column.Vector, n int) error {
		counts := present(lanes, n)
		resize(out, n)
		if err := b.finishSum(out, ref.of(lanes), counts); err != nil {
			return err
		}
		if b.Name != "count_if" {
			setNullWhereZero(out, counts)
		}
		return nil
	}
}

func (b builder) finishSum(out *column.Vector, state []*column.Vector, counts []int64) error {
	layout, average := b.types[0].Layout(), b.Name == "avg"
	if layout == column.FloatLayout {
		if copy(out.Floats, state[0].Floats); average {
			for i, count := range counts {
				out.Floats[i] /= float64(count)
			}
		}
		return nil
	}
	if layout == column.IntLayout && out.Type.Kind == column.BigInt && state[1] == nil {
		copy(out.Ints, ints(state[0], len(counts)))
		return nil
	}
	for i, count := range counts {
		var total column.Int128
		var wraps int64
		if state[1] != nil {
			wraps = state[1].Ints[i]
		}
		if layout == column.WideLayout {
			total = state[0].Wides[i]
		} else if state[0] != nil {
			total = column.Widen(state[0].Ints[i])
			total.Hi, wraps = total.Hi+wraps, 0
		}
		fits := wraps == 0
		switch {
		case out.Type.Kind == column.Double:
			out.Floats[i], fits = (total.Float(0)+float64(wraps)*0x1p128)/float64(count), true
		case out.Type.Kind == column.BigInt:
			out.Ints[i], fits = total.Narrow()
		case average && count > 0 && fits:
			out.Wides[i], fits = decimalAverage(total, count, int(out.Type.Scale-b.types[0].Scale))
		default:
			out.Wides[i] = total
		}
		if !fits || out.Type.Kind == column.Decimal && !out.Wides[i].FitsDigits(column.MaxPrecision) {
			return errOverflow
		}
	}
	return nil
}

// decimalAverage returns total / count with more fraction digits, rounded half away from zero.
func decimalAverage(total column.Int128, count int64, digits int) (column.Int128, bool) {
	whole, rest := total.QuoRem(column.Widen(count))
	whole, scaled := whole.Mul(column.Pow10(digits))
	rest, _ = rest.Mul(column.Pow10(digits))
	average, added := whole.Add(rest.QuoRound(column.Widen(count)))
	return average, scaled && added
}

func (b builder) words() result {
	how, present := wordFolds[b.Name], b.present()
	ref := b.fold(b.Name, func() fold {
		return &wordFold{single: single{column.Vector{Type: bigint}}, operation: how.operation, flip: how.flip}
	}, bigint)
	return func(out *column.Vector, lanes [][]*column.Vector, n int) error {
		resize(out, n)
		words := ref.of(lanes)[0].Ints
		for i := range out.Ints {
			out.Ints[i] = words[i] ^ int64(how.flip)
		}
		for i := range out.Floats {
			out.Floats[i] = FloatOfRank(words[i] ^ int64(how.flip))
		}
		setNullWhereZero(out, present(lanes, n))
		return nil
	}
}

func (b builder) pick() result {
	direction := memory.Bit(strings.HasPrefix(b.Name, "max")) - memory.Bit(strings.HasPrefix(b.Name, "min"))
	ref := b.fold(b.Name, func() fold { return newPick(b.types, direction) }, b.types...)
	return func(out *column.Vector, lanes [][]*column.Vector, n int) error {
		memory.AppendRange(out, ref.of(lanes)[0], 0, n)
		return nil
	}
}

func (b builder) sketch() result {
	ref := b.fold("sketch", func() fold { return new(sketch) }, sketchType)
	return func(out *column.Vector, lanes [][]*column.Vector, n int) error {
		for i := range n {
			out.AppendInt(estimate(sketchAt(ref.of(lanes)[0], i)))
		}
		return nil
	}
}

func (b builder) deviation() result {
	ref := b.fold("moments", newMoments, double, double, double)
	lost, root := float64(memory.Bit(strings.HasSuffix(b.Name, "samp"))), strings.HasPrefix(b.Name, "stddev")
	return func(out *column.Vector, lanes [][]*column.Vector, _ int) error {
		state := ref.of(lanes)
		for i, count := range state[0].Floats {
			switch variance := state[2].Floats[i] / (count - lost); {
			case count <= lost:
				out.AppendNull()
			case root:
				out.AppendFloat(math.Sqrt(variance))
			default:
				out.AppendFloat(variance)
			}
		}
		return nil
	}
}
