package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// entries is the levels of one page, as far as some node of the schema.
type entries struct {
	reps, defs []int64
	// rows has a row of the node's vector for each entry that reaches it, whose level is def.
	rows     []uint32
	def, rep int64
}

func (e *entries) start(lo, hi int) {
	e.reps, e.defs, e.rows, e.def, e.rep = column.Sized(e.reps, hi-lo), column.Sized(e.defs, hi-lo), column.Sized(e.rows, hi-lo), 0, 0
	clear(e.reps)
	clear(e.defs)
	for i := range e.rows {
		e.rows[i] = uint32(lo + i)
	}
}

// enter passes an optional node, at which the entries of its NULLs end.
func (e *entries) enter(nulls []bool) {
	if len(nulls) == 0 && len(e.rows) == len(e.defs) {
		e.def++
		fill(e.defs, e.def)
		return
	}
	from, kept := 0, 0
	for i, def := range e.defs {
		if def != e.def {
			continue
		}
		if row := e.rows[from]; len(nulls) == 0 || !nulls[row] {
			e.defs[i], e.rows[kept], kept = def+1, row, kept+1
		}
		from++
	}
	e.rows, e.def = e.rows[:kept], e.def+1
}

// expand makes e the entries of the elements of some lists.
func (e *entries) expand(lists *entries, spans []column.Span) {
	e.reps, e.defs, e.rows, e.def, e.rep = e.reps[:0], e.defs[:0], e.rows[:0], lists.def+1, lists.rep+1
	rows := lists.rows
	for i, def := range lists.defs {
		var s column.Span
		if def == lists.def {
			s, rows = spans[rows[0]], rows[1:]
		}
		rep := lists.reps[i]
		if s.Len() == 0 {
			e.reps, e.defs = append(e.reps, rep), append(e.defs, def)
		}
		for row := s.Start; row < s.End; row, rep = row+1, e.rep {
			e.reps, e.defs, e.rows = append(e.reps, rep), append(e.defs, e.def), append(e.rows, row)
		}
	}
}

// step is a vector on the way from a field to one of its leaves.
type step struct {
	*column.Vector
	required bool
	nulls    []bool
}

// eachWay calls visit with the way to each leaf of v, in order. Parquet has no NULL key, so such a map is NULL.
func eachWay(way []step, v *column.Vector, required bool, visit func([]step) error) error {
	s := step{v, required, v.Nulls}
	if v.Type.Kind == column.Map && v.Children[0].HasNulls() {
		s.nulls = make([]bool, v.Len())
		for i, keys := range v.Spans {
			s.nulls[i] = v.IsNull(i) || slices.Contains(v.Children[0].Nulls[keys.Start:keys.End], true)
		}
	}
	if way = append(way, s); len(v.Children) == 0 {
		return visit(way)
	}
	for i, child := range v.Children {
		if err := eachWay(way, child, v.Type.Kind == column.Map && i == 0, visit); err != nil {
			return err
		}
	}
	return nil
}

// follow makes e the entries of a leaf for rows lo to hi-1 of its field.
func (e *entries) follow(way []step, lo, hi int, scratch *entries) {
	e.start(lo, hi)
	for _, s := range way {
		if !s.required {
			e.enter(s.nulls)
		}
		if s.Type.Layout() == column.ListLayout {
			*e, *scratch = *scratch, *e
			e.expand(scratch, s.Spans)
		}
	}
}

// appendHybrid appends values as one run if they are all alike, and else packed.
func appendHybrid(dst []byte, values []int64, base int64, width int) []byte {
	if least, greatest := simd.MinMaxInts(values); least == greatest {
		dst = binary.AppendUvarint(dst, uint64(len(values))<<1)
		return binary.LittleEndian.AppendUint32(dst, uint32(least-base))[:len(dst)+(width+7)/8]
	}
	groups := (len(values) + 7) / 8
	dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
	end := len(dst) + groups*width
	dst = simd.AppendPacked(dst, values, base, width)
	return append(dst, make([]byte, max(0, end-len(dst)))...)[:end]
}

// appendLevels appends levels after their size, unless they can only be 0.
func appendLevels(dst []byte, levels []int64, greatest level) []byte {
	if greatest == 0 {
		return dst
	}
	start := len(dst) + 4
	dst = appendHybrid(append(dst, 0, 0, 0, 0), levels, 0, bits.Len8(greatest))
	binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}
