package aggregate

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/memory"
)

var errTooLong = errors.New("the result is longer than " + strconv.Itoa(column.MaxValueBytes) + " bytes")

func (b builder) collect() stateRef {
	return b.fold("collect", func() fold { return newCollect(b.types) }, collectedType(b.types))
}

// eachList calls visit with the items of each group of a collected state: in the
// given orders of their later fields, and without those whose first field is NULL if so asked.
func eachList(state *column.Vector, orders []column.Order, skipNulls bool, visit func(rows []uint32) error) error {
	fields := state.Children[0].Children
	var order, rows []uint32
	defer memory.Put(&rows)
	if len(orders) > 0 {
		owners := column.NewVector(bigint)
		for group, s := range state.Spans {
			for range s.Len() {
				owners.AppendInt(int64(group))
			}
		}
		order = new(column.Sorter).Sort(append([]*column.Vector{owners}, fields[1:]...), append([]column.Order{{}}, orders...))
	}
	for _, s := range state.Spans {
		rows = memory.Sized(&rows, s.Len())[:0]
		for at := s.Start; at < s.End; at++ {
			row := at
			if order != nil {
				row = order[at]
			}
			if !skipNulls || !fields[0].IsNull(int(row)) {
				rows = append(rows, row)
			}
		}
		if err := visit(rows); err != nil {
			return err
		}
	}
	return nil
}

// ordered compiles the functions whose result shows the order of their values.
func (b builder) ordered() result {
	ref := b.collect()
	return func(out *column.Vector, lanes [][]*column.Vector, _ int) error {
		state := ref.of(lanes)[0]
		values := state.Children[0].Children[0]
		return eachList(state, b.Orders, b.Name != "array_agg", func(rows []uint32) error {
			if b.Name == "group_concat" {
				return b.appendJoined(out, values, rows)
			}
			if len(b.options) > 0 && b.options[0].Value.Ints[0] >= 0 {
				rows = rows[:min(int64(len(rows)), b.options[0].Value.Ints[0])]
			}
			start := out.Children[0].Len()
			out.Children[0].AppendRows(values, rows)
			out.EndList(start)
			return nil
		})
	}
}

func (b builder) appendJoined(out, values *column.Vector, rows []uint32) error {
	if len(rows) == 0 {
		out.AppendNull()
		return nil
	}
	separator, start := []byte{','}, len(out.Data)
	if len(b.options) > 0 {
		separator = b.options[0].Value.Bytes(0)
	}
	for i, row := range rows {
		if i > 0 {
			out.Data = append(out.Data, separator...)
		}
		if out.Data = append(out.Data, values.Bytes(int(row))...); len(out.Data)-start > column.MaxValueBytes || len(out.Data) > math.MaxInt32 {
			return errTooLong
		}
	}
	out.EndBytes(start)
	return nil
}

func (b builder) percentile() result {
	ref, fraction := b.collect(), 0.5
	if len(b.options) > 0 {
		fraction = b.options[0].Value.Floats[0]
	}
	return func(out *column.Vector, lanes [][]*column.Vector, _ int) error {
		state := ref.of(lanes)[0]
		values := state.Children[0].Children[0].Floats
		var ranks []int64
		defer memory.Put(&ranks)
		return eachList(state, nil, true, func(rows []uint32) error {
			if len(rows) == 0 {
				out.AppendNull()
				return nil
			}
			memory.Sized(&ranks, len(rows))
			for i, row := range rows {
				ranks[i] = column.FloatRank(values[row])
			}
			at, between := math.Modf(fraction * float64(len(rows)-1))
			selectNth(ranks, int(at))
			x := FloatOfRank(ranks[int(at)])
			if between > 0 {
				if next, _ := simd.MinMaxInts(ranks[int(at)+1:]); next != ranks[int(at)] {
					x = x*(1-between) + FloatOfRank(next)*between
				}
			}
			out.AppendFloat(x)
			return nil
		})
	}
}

// selectNth moves the nth least value to position n, with none less after it.
func selectNth(values []int64, n int) {
	for len(values) > 1 {
		pivot := values[rand.IntN(len(values))]
		below := partitionBelow(values, pivot)
		if n < below {
			values = values[:below]
			continue
		}
		if below == 0 {
			if pivot == math.MaxInt64 {
				return
			}
			if below = partitionBelow(values, pivot+1); n < below {
				return
			}
		}
		values, n = values[below:], n-below
	}
}

// partitionBelow moves the values below limit to the front, without a jump, and counts them.
func partitionBelow(values []int64, limit int64) (n int) {
	for i, x := range values {
		values[i], values[n] = values[n], x
		n += memory.Bit(x < limit)
	}
	return n
}

func (p *Program) compileEnum(c *Call) result {
	refs := make([]stateRef, len(c.Args))
	for i, arg := range c.Args {
		lane := p.lane([]*expr.Expr{arg}, true, true)
		refs[i] = builder{program: p, lane: lane, args: []int{0, 1}, types: []column.Type{arg.Type, bigint}}.collect()
	}
	return func(out *column.Vector, lanes [][]*column.Vector, n int) error {
		for group := range n {
			start := len(out.Data)
			out.Data = append(out.Data, '[')
			for i, ref := range refs {
				state := ref.of(lanes)[0]
				if state.Spans[group].Len() == 0 {
					break
				}
				if i > 0 {
					out.Data = append(out.Data, ',')
				}
				out.Data = appendEnum(out.Data, state.Children[0].Children, state.Spans[group])
			}
			if out.Data = append(out.Data, ']'); len(out.Data)-start > column.MaxValueBytes {
				return errTooLong
			}
			out.EndBytes(start)
		}
		return nil
	}
}

func appendEnum(dst []byte, tallies []*column.Vector, rows column.Span) []byte {
	var present, nulls int64
	dst = append(dst, `{"cbe":{`...)
	for row := int(rows.Start); row < int(rows.End); row++ {
		count := tallies[1].Ints[row]
		if tallies[0].IsNull(row) {
			nulls += count
			continue
		}
		if present > 0 {
			dst = append(dst, ',')
		}
		present += count
		dst = strconv.AppendInt(append(column.AppendJSONString(dst, tallies[0].Bytes(row)), ':'), count, 10)
	}
	return fmt.Appendf(dst, `},"notnull":%d,"null":%d,"all":%d}`, present, nulls, present+nulls)
}
