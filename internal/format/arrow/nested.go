package arrow

import (
	"math"
	"sort"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/format/columnar"
)

func (d *arrayDecoder) decodeIndices(a *stored, lo, hi int, dict *dictionary) error {
	if err := d.readInts(a.buffers[1], lo, hi); err != nil {
		return err
	}
	size := 0
	if dict != nil {
		size = dict.values.Len()
	}
	d.rows = column.Sized(d.rows, hi-lo)
	for i, index := range d.ints {
		if d.rows[i] = uint32(index); d.isNull(i) {
			d.rows[i] = 0
		} else if uint64(index) >= uint64(size) {
			return errBadArray
		}
	}
	switch {
	case size == 0:
		for range d.rows {
			d.out.AppendNull()
		}
	case dict.shared != nil:
		d.out.Dict, d.out.Codes = dict.shared, append(d.out.Codes, d.rows...)
	default:
		if err := d.gather(dict.values); err != nil {
			return err
		}
	}
	d.markNulls(d.out)
	return nil
}

// gather makes the output the rows d.rows of src.
func (d *arrayDecoder) gather(src *column.Vector) error {
	if src.Type.Kind.IsNested() { // These are copied, so repeats could make them huge.
		size := 0
		for _, row := range d.rows {
			if size += columnar.Weigh(src, int(row), int(row)+1); size > columnar.MaxBlockBytes {
				break
			}
		}
		if err := d.copyShare.HoldBlock(size); err != nil {
			return err
		}
	}
	d.out.Gather(src, d.rows)
	return nil
}

func (d *arrayDecoder) decodeRuns(a *stored, lo, hi int, dictionaries map[int]*dictionary) error {
	ends, width := a.children[0], d.children[0].width
	if ends.rows*width > len(ends.buffers[1]) {
		return errBadArray
	}
	endOf := func(run int) int { return int(simd.PackedAt(ends.buffers[1], run, 8*width)) }
	first := sort.Search(ends.rows, func(run int) bool { return endOf(run) > lo })
	run := first
	d.rows = d.rows[:0]
	for row := lo; row < hi; row++ {
		for run < ends.rows && endOf(run) <= row {
			run++
		}
		d.rows = append(d.rows, uint32(run-first))
	}
	if run == ends.rows {
		return errBadArray
	}
	values, err := d.parts[1].decode(a.children[1], first, run+1, dictionaries)
	if err != nil {
		return err
	}
	return d.gather(values)
}

func (d *arrayDecoder) decodeNested(a *stored, lo, hi int, dictionaries map[int]*dictionary) (_ *column.Vector, err error) {
	from, to := lo, hi
	switch d.id {
	case typeStruct:
	case typeFixedList:
		from, to = lo*d.width, hi*d.width
		for i := range hi - lo {
			d.out.Spans = append(d.out.Spans, column.Span{Start: uint32(i * d.width), End: uint32((i + 1) * d.width)})
		}
	case typeListView, typeLargeListView:
		from, to, err = d.readListViews(a, lo, hi)
	default:
		from, to, err = d.readOffsets(a.buffers[1], lo, hi)
	}
	if err != nil {
		return nil, err
	}
	children := make([]*column.Vector, len(d.parts))
	for i, part := range d.parts {
		if children[i], err = part.decode(a.children[i], from, to, dictionaries); err != nil {
			return nil, err
		}
	}
	if d.id == typeMap {
		children = children[0].Children
	}
	d.view = column.Vector{Type: d.Type, Nulls: d.view.Nulls[:0], Spans: d.out.Spans, Children: children}
	d.markNulls(&d.view)
	if d.id == typeListView || d.id == typeLargeListView { // Views may overlap, and whoever copies them pays for each.
		err = d.copyShare.HoldBlock(columnar.Weigh(&d.view, 0, hi-lo))
	}
	return &d.view, err
}

// readListViews is readOffsets for lists that each have an offset and a size.
func (d *arrayDecoder) readListViews(a *stored, lo, hi int) (from, to int, err error) {
	if err = d.readInts(a.buffers[1], lo, hi); err == nil {
		d.ints, err = appendInts(d.ints, a.buffers[2], lo, hi, d.width, false)
	}
	if err != nil {
		return 0, 0, err
	}
	starts, sizes := d.ints[:hi-lo], d.ints[hi-lo:]
	from = math.MaxInt32
	for i, start := range starts {
		if d.isNull(i) || sizes[i] == 0 {
			sizes[i] = 0
		} else if uint64(start|sizes[i]) > math.MaxInt32 {
			return 0, 0, errBadArray
		} else {
			from, to = min(from, int(start)), max(to, int(start+sizes[i]))
		}
	}
	from = min(from, to)
	for i, size := range sizes {
		start := uint32(int(starts[i])-from) * uint32(min(size, 1))
		d.out.Spans = append(d.out.Spans, column.Span{Start: start, End: start + uint32(size)})
	}
	return from, to, nil
}
