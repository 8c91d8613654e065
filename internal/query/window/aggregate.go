package window

import (
	"errors"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/memory"
)

// A function that keeps its values holds those of every frame at once: at most this many.
const mostFramedValues = 1 << 25

var errLargeFrames = errors.New("the frames of a window hold too many values for a function that keeps them all")

// framed computes one aggregate call over frames, with the folds that GROUP BY uses.
type framed struct {
	*Computer
	program *aggregate.Program
	args    []*column.Vector
	// levels[k] holds the state of each aligned run of 2^k rows, so that a frame is at most two from each.
	levels    []*aggregate.State
	columns   [][]*column.Vector
	ids, rows []uint32
	picked    []*column.Vector
}

func (c *Computer) aggregate(out *column.Vector, call *Call, args []*column.Vector) error {
	f := &framed{Computer: c, program: aggregate.Compile([]*aggregate.Call{call.aggregate})}
	for _, arg := range f.program.Lanes[0].Args {
		f.args = append(f.args, args[slices.IndexFunc(call.Args, arg.Equal)])
	}
	defer f.free()
	// Neighbours often have the same frame, which is computed once.
	frames, picks, values := c.findFrames(call.Frame), memory.Sized(&c.picks, c.rows), 0
	distinct, listed := frames[:0], 0
	for row, frame := range frames {
		if row == 0 || frame != distinct[len(distinct)-1] {
			distinct, values = append(distinct, frame), values+frame.Len()
		}
		picks[row], listed = uint32(len(distinct)-1), listed+frame.Len()
	}
	whole := call.Frame.Start.Edge == UnboundedPreceding &&
		slices.EqualFunc(distinct, c.partitions[1:], func(frame column.Span, end uint32) bool { return frame.End == end })
	if call.aggregate.KeepsValues() && (!whole && values > mostFramedValues || out.Type.Kind == column.Array && listed > mostFramedValues) {
		return errLargeFrames
	}
	results := column.NewVector(out.Type)
	var err error
	if whole {
		err = f.overPartitions(results)
	} else {
		err = f.overFrames(results, distinct, f.runningTotals(call.Frame))
	}
	if err != nil {
		return err
	}
	if memory.Gather(out, results, picks); out.Type.Layout() != column.BytesLayout { // Text is shared, not copied.
		memory.Free(results)
	}
	return nil
}

func (f *framed) newState(groups int) *aggregate.State {
	s := f.program.Lanes[0].NewState()
	s.Resize(groups)
	return s
}

func (f *framed) free() {
	for _, level := range f.levels {
		level.Free()
	}
	memory.Put(&f.ids)
	memory.Put(&f.rows)
}

// finish appends a state's results to out, and frees it.
func (f *framed) finish(out *column.Vector, s *aggregate.State) error {
	defer s.Free()
	part := column.NewVector(out.Type)
	defer memory.Free(part)
	if err := f.program.Finish([]*column.Vector{part}, []*aggregate.State{s}); err != nil {
		return err
	}
	memory.AppendRange(out, part, 0, part.Len())
	return f.Check()
}

func (f *framed) overPartitions(out *column.Vector) error {
	n := len(f.partitions) - 1
	s := f.newState(n)
	s.Add(&aggregate.Groups{IDs: memory.Iota(&f.ids, n), Ends: f.partitions[1:]}, f.args, nil)
	return f.finish(out, s)
}

// level returns the columns of a level, which it builds when first asked.
func (f *framed) level(k int) []*column.Vector {
	for len(f.levels) <= k {
		below := len(f.levels) - 1
		s := f.newState((f.Computer.rows-1)>>(below+1) + 1)
		ids := memory.Get[uint32]((f.Computer.rows-1)>>max(0, below) + 1)
		for i := range ids {
			ids[i] = uint32(i >> memory.Bit(below >= 0))
		}
		if below < 0 {
			s.Add(&aggregate.Groups{IDs: ids}, f.args, nil)
		} else {
			s.Merge(ids, f.columns[below])
		}
		memory.Put(&ids)
		f.levels, f.columns = append(f.levels, s), append(f.columns, s.Columns())
	}
	return f.columns[k]
}

// runningTotals turns the state of each row into the total up to it, and returns that,
// if a frame's state is the difference of two such totals. Otherwise it returns nil.
func (f *framed) runningTotals(frame Frame) []*column.Vector {
	if !f.program.Lanes[0].Adds() {
		return nil
	}
	for _, v := range f.level(0) {
		if v == nil {
			continue
		}
		least, greatest := simd.MinMaxInts(v.Ints)
		// Subtracting floats would lose precision, so their totals restart with each partition, and must start there.
		if len(v.Floats) > 0 && frame.Start.Edge != UnboundedPreceding || max(-float64(least), float64(greatest))*float64(len(v.Ints)) >= 1<<62 {
			return nil
		}
	}
	for _, v := range f.level(0) {
		if v == nil {
			continue
		}
		simd.PrefixSums(v.Ints, 0)
		for i := 0; len(v.Floats) > 0 && i+1 < len(f.partitions); i++ {
			for row := f.partitions[i] + 1; row < f.partitions[i+1]; row++ {
				v.Floats[row] += v.Floats[row-1]
			}
		}
	}
	return f.level(0)
}

// mergeDifferences merges into each group the state of its frame, from running totals.
func (f *framed) mergeDifferences(s *aggregate.State, frames []column.Span, totals []*column.Vector) {
	f.picked = f.picked[:0]
	for _, v := range totals {
		if f.picked = append(f.picked, nil); v == nil {
			continue
		}
		state := column.NewVector(v.Type)
		f.picked[len(f.picked)-1] = state
		memory.Zeroed(&state.Ints, min(len(frames), len(v.Ints)))
		memory.Zeroed(&state.Floats, min(len(frames), len(v.Floats)))
		for i, frame := range frames {
			switch {
			case frame.Len() == 0:
			case len(v.Floats) > 0:
				state.Floats[i] = v.Floats[frame.End-1]
			case frame.Start == 0:
				state.Ints[i] = v.Ints[frame.End-1]
			default:
				state.Ints[i] = v.Ints[frame.End-1] - v.Ints[frame.Start-1]
			}
		}
	}
	s.Merge(memory.Iota(&f.ids, len(frames)), f.picked)
	memory.Free(f.picked...)
}

func (f *framed) overFrames(out *column.Vector, frames []column.Span, totals []*column.Vector) error {
	for part := range slices.Chunk(frames, column.BlockRows) {
		s := f.newState(len(part))
		if totals != nil {
			f.mergeDifferences(s, part, totals)
		} else {
			f.mergeFrames(s, part, 0)
		}
		if err := f.finish(out, s); err != nil {
			return err
		}
	}
	return nil
}

// mergeFrames merges into each group, in order, the nodes of level k that its span lists.
func (f *framed) mergeFrames(s *aggregate.State, spans []column.Span, k int) {
	ids, rows, n := memory.Sized(&f.ids, len(spans)), memory.Sized(&f.rows, len(spans)), 0
	lastIDs, lastRows, last := memory.Get[uint32](len(spans)), memory.Get[uint32](len(spans)), 0
	defer memory.Put(&lastIDs)
	defer memory.Put(&lastRows)
	more := false
	for i, span := range spans {
		odd := span.Start & uint32(memory.Bit(span.Start < span.End))
		ids[n], rows[n], n = uint32(i), span.Start, n+int(odd)
		span.Start += odd
		odd = span.End & uint32(memory.Bit(span.Start < span.End))
		span.End -= odd
		lastIDs[last], lastRows[last], last = uint32(i), span.End, last+int(odd)
		spans[i], more = column.Span{Start: span.Start / 2, End: span.End / 2}, more || span.Start < span.End
	}
	if f.mergeNodes(s, k, ids[:n], rows[:n]); more {
		f.mergeFrames(s, spans, k+1)
	}
	f.mergeNodes(s, k, lastIDs[:last], lastRows[:last])
}

func (f *framed) mergeNodes(s *aggregate.State, k int, ids, rows []uint32) {
	if len(ids) == 0 {
		return
	}
	f.picked = f.picked[:0]
	for _, v := range f.level(k) {
		f.picked = append(f.picked, memory.Picked(v, rows))
	}
	s.Merge(ids, f.picked)
	memory.Free(f.picked...)
}
