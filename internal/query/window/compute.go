package window

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

// Computer computes calls over whole partitions that lie one after another, each in order.
type Computer struct {
	// Check is called now and then, and its error ends the computing.
	Check func() error

	rows int
	// partitions and peers list the first row of each partition, and of each run that ties in its order; and then rows.
	partitions, peers []uint32
	frames            []column.Span
	picks             []uint32
	starts, changes   column.Mask
}

// BytesPerRow returns about what computing some calls takes for each row, apart from text.
func BytesPerRow(calls []*Call) int {
	size := 24 + 16*len(calls)
	if slices.ContainsFunc(calls, func(c *Call) bool { return c.aggregate != nil }) {
		size += 64 // A tree of states.
	}
	return size
}

// Reset starts on new rows, given their partition and order keys.
func (c *Computer) Reset(rows int, partition, order []*column.Vector) {
	c.rows, c.starts = rows, c.starts.Fill(rows)
	clear(c.starts)
	c.starts.Add(0)
	c.partitions = c.addStarts(c.partitions, partition)
	c.peers = c.addStarts(c.peers, order)
}

// addStarts adds to starts each row whose keys differ from those before, and lists them all in list.
func (c *Computer) addStarts(list []uint32, keys []*column.Vector) []uint32 {
	for _, v := range keys {
		if len(v.Ints) > 0 && len(v.Nulls) == 0 {
			c.changes = column.Sized(c.changes, len(c.starts))
			simd.RunStarts(c.changes, v.Ints)
			c.starts.Or(c.changes)
			continue
		}
		for i := 1; i < c.rows; i++ {
			if !c.starts.Has(i) && column.Compare(v, i-1, v, i) != 0 {
				c.starts.Add(i)
			}
		}
	}
	return append(c.starts.AppendRows(memory.Sized(&list, c.starts.Count()+1)[:0]), uint32(c.rows))
}

// Free gives up the computer's buffers.
func (c *Computer) Free() {
	memory.Put(&c.partitions)
	memory.Put(&c.peers)
	memory.Put(&c.frames)
	memory.Put(&c.picks)
}

// eachPeers calls visit with each run of peers, its partition, and its number in that from 1.
func (c *Computer) eachPeers(visit func(peers, partition column.Span, number int64)) {
	next, number := 0, int64(0)
	for i, start := range c.peers[:len(c.peers)-1] {
		if start == c.partitions[next] {
			next, number = next+1, 0
		}
		number++
		visit(column.Span{Start: start, End: c.peers[i+1]}, column.Span{Start: c.partitions[next-1], End: c.partitions[next]}, number)
	}
}

// Compute resets out to a call's result for each row. It is valid while args are.
func (c *Computer) Compute(out *column.Vector, call *Call, args []*column.Vector) error {
	out.Reset()
	switch {
	case call.aggregate != nil:
		return c.aggregate(out, call, args)
	case len(args) == 0:
		c.rank(out, call)
	case call.Name == "lag" || call.Name == "lead":
		c.shift(out, call, args)
	default:
		c.pickFromFrames(out, call, args[0])
	}
	return nil
}

func (c *Computer) rank(out *column.Vector, call *Call) {
	memory.ReserveRows(out, c.rows)
	out.Resize(c.rows)
	rank := ranks[call.Name]
	c.eachPeers(func(peers, partition column.Span, number int64) {
		for row := peers.Start; row < peers.End; row++ {
			p := place{int64(row - partition.Start), int64(peers.Start - partition.Start), int64(peers.End - partition.Start), int64(partition.Len()), number}
			if x, whole := rank(p, call.offset); len(out.Floats) > 0 {
				out.Floats[row] = float64(x) / float64(whole)
			} else {
				out.Ints[row] = x
			}
		}
	})
}

// place says where a row lies in its partition, counting from 0.
type place struct{ row, firstPeer, pastPeers, size, peersNumber int64 }

// ranks gives each ranking function's value, and what to divide it by if it is a fraction.
var ranks = map[string]func(p place, tiles int64) (x, whole int64){
	"row_number":   func(p place, _ int64) (int64, int64) { return p.row + 1, 1 },
	"rank":         func(p place, _ int64) (int64, int64) { return p.firstPeer + 1, 1 },
	"dense_rank":   func(p place, _ int64) (int64, int64) { return p.peersNumber, 1 },
	"percent_rank": func(p place, _ int64) (int64, int64) { return p.firstPeer, max(1, p.size-1) },
	"cume_dist":    func(p place, _ int64) (int64, int64) { return p.pastPeers, p.size },
	"ntile": func(p place, tiles int64) (int64, int64) {
		small, larger := p.size/tiles, p.size%tiles // The first tiles have one row more.
		if p.row < larger*(small+1) {
			return p.row/(small+1) + 1, 1
		}
		return (p.row-larger)/small + 1, 1
	},
}

// none is the pick of a row that has no value.
const none = ^uint32(0)

func (c *Computer) shift(out *column.Vector, call *Call, args []*column.Vector) {
	picks, offset := memory.Sized(&c.picks, c.rows), min(call.offset, int64(c.rows))
	if call.Name == "lag" {
		offset = -offset
	}
	for i, end := range c.partitions[1:] {
		for start, row := c.partitions[i], c.partitions[i]; row < end; row++ {
			if picks[row] = none; int64(row)+offset >= int64(start) && int64(row)+offset < int64(end) {
				picks[row] = uint32(int64(row) + offset)
			}
		}
	}
	if len(args) == 1 {
		gather(out, args[0], picks)
		return
	}
	both := column.NewVector(out.Type)
	defer memory.Free(both)
	memory.AppendRange(both, args[0], 0, c.rows)
	for row, pick := range picks {
		if pick == none {
			picks[row] = uint32(both.Len())
			both.AppendRow(args[1], row)
		}
	}
	memory.AppendRows(out, both, picks)
}

// gather resets out to the picked rows of v, with NULL for none. It uses picks up.
func gather(out, v *column.Vector, picks []uint32) {
	var missing []int
	for row, pick := range picks {
		if pick == none {
			picks[row], missing = uint32(row), append(missing, row)
		}
	}
	memory.Gather(out, v, picks)
	for _, row := range missing {
		out.SetNull(row)
	}
}

// findFrames returns each row's frame. Neither end ever moves back.
func (c *Computer) findFrames(f Frame) []column.Span {
	frames := memory.Sized(&c.frames, c.rows)
	c.eachPeers(func(peers, partition column.Span, _ int64) {
		for row := peers.Start; row < peers.End; row++ {
			current := peers
			if f.Rows {
				current = column.Span{Start: row, End: row + 1}
			}
			start := f.Start.from(current.Start, partition)
			frames[row] = column.Span{Start: start, End: max(start, f.End.from(current.End, partition))}
		}
	})
	return frames
}

// from returns where a bound lies, given where it would for the current row.
func (b Bound) from(current uint32, partition column.Span) uint32 {
	switch b.Edge {
	case UnboundedPreceding:
		return partition.Start
	case Preceding:
		return current - uint32(min(b.Offset, int64(current-partition.Start)))
	case Following:
		return current + uint32(min(b.Offset, int64(partition.End-current)))
	case UnboundedFollowing:
		return partition.End
	default:
		return current
	}
}

func (c *Computer) pickFromFrames(out *column.Vector, call *Call, v *column.Vector) {
	// Frames are looked at in terms of the rows that count: before[i] of them lie before row i.
	counting, before := make([]uint32, 0, c.rows), make([]uint32, c.rows+1)
	for row := range c.rows {
		if !call.ignoreNulls || !v.IsNull(row) {
			counting = append(counting, uint32(row))
		}
		before[row+1] = uint32(len(counting))
	}
	picks, last := memory.Sized(&c.picks, c.rows), call.Name == "last_value"
	for row, frame := range c.findFrames(call.Frame) {
		switch rows := counting[before[frame.Start]:before[frame.End]]; {
		case int64(len(rows)) < call.offset:
			picks[row] = none
		case last:
			picks[row] = rows[len(rows)-1]
		default:
			picks[row] = rows[call.offset-1]
		}
	}
	gather(out, v, picks)
}
