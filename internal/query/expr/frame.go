package expr

import (
	"fmt"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// kernel fills f.out with one row for each row of the arguments. What it
// writes for a row that is NULL does not matter, and is wiped afterwards.
type kernel func(f *frame)

// frame is one call on one batch.
type frame struct {
	rows int
	args []*column.Vector // Never coded.
	out  *column.Vector
	// result is set by a kernel that has a finished vector to return in place of out.
	result *column.Vector
	// nulls is empty or marks the rows whose result is NULL. It starts as the
	// rows with a NULL argument, unless the function sees NULLs.
	nulls []bool
	err   error

	scratch []byte
	picks   []uint32
	numbers []int64
	found   column.Mask
}

// maxBatchBytes bounds the text that one call makes for one batch, well within what a Span can address.
const maxBatchBytes = 1 << 30

func (f *frame) isNull(i int) bool { return len(f.nulls) > 0 && f.nulls[i] }

func (f *frame) setNull(i int) {
	if len(f.nulls) == 0 {
		f.nulls = column.Sized(f.nulls, f.rows)
		clear(f.nulls)
	}
	f.nulls[i] = true
}

// addNulls makes the result NULL wherever v is.
func (f *frame) addNulls(v *column.Vector) {
	if len(f.nulls) == 0 {
		f.nulls = append(f.nulls, v.Nulls...)
		return
	}
	nulls := f.nulls[:len(v.Nulls)]
	for i, null := range v.Nulls {
		nulls[i] = bit(null)|bit(nulls[i]) != 0
	}
}

// fail records the first error. One for a NULL row is none, since its operands are only zeros.
func (f *frame) fail(i int, err error) {
	if f.err == nil && !f.isNull(i) {
		f.err = err
	}
}

// overflow fails row i, naming its operands.
func (f *frame) overflow(i int) {
	if f.err != nil || f.isNull(i) {
		return
	}
	operands := column.AppendText(nil, f.args[0], i)
	for _, arg := range f.args[1:] {
		operands = column.AppendText(append(operands, " and "...), arg, i)
	}
	f.err = fmt.Errorf("%w: the result for %s does not fit %s", ErrOverflow, operands, f.out.Type)
}

// fits reports whether row i may have a value of the given size, and fails the row if not.
func (f *frame) fits(i int, size int64) bool {
	switch {
	case size > column.MaxValueBytes:
		f.fail(i, fmt.Errorf("the result is longer than the limit of %d bytes", column.MaxValueBytes))
	case len(f.out.Data) > maxBatchBytes:
		f.fail(i, fmt.Errorf("the results for %d rows are longer than the limit of %d bytes", f.rows, maxBatchBytes))
	}
	return f.err == nil
}

// mayCopy reports whether a copy of v's text, which its rows may share, is within the limit, and fails if not.
func (f *frame) mayCopy(v *column.Vector) bool {
	if size := 0; len(v.Data) > maxBatchBytes/f.rows {
		for _, span := range v.Spans {
			size += span.Len()
		}
		if size > maxBatchBytes {
			f.err = fmt.Errorf("the arguments for %d rows are longer than the limit of %d bytes", f.rows, maxBatchBytes)
		}
	}
	return f.err == nil
}

// finish marks the NULL rows in out and wipes their values.
func (f *frame) finish() {
	out := f.out
	if len(f.nulls) == 0 {
		return
	}
	if len(out.Nulls) > 0 {
		f.addNulls(out)
	}
	out.Nulls = append(out.Nulls[:0], f.nulls...)
	switch out.Type.Layout() {
	case column.IntLayout:
		simd.Wipe(out.Ints, f.nulls)
	case column.FloatLayout:
		simd.Wipe(simd.Reinterpret[int64](out.Floats), f.nulls)
	default:
		for i, null := range f.nulls {
			if null {
				out.SetNull(i)
			}
		}
	}
}

// The methods below run a function of one row over each row that is not NULL.

func eachRow[T any](f *frame, out []T, row func(i int) T) {
	for i := 0; i < len(out) && f.err == nil; i++ {
		if !f.isNull(i) {
			out[i] = row(i)
		}
	}
}

func (f *frame) ints(row func(i int) int64) {
	f.out.Resize(f.rows)
	eachRow(f, f.out.Ints, row)
}

// exacts fills a result of either IntLayout or WideLayout.
func (f *frame) exacts(row func(i int) column.Int128) {
	if f.out.Type.Layout() == column.IntLayout {
		f.ints(func(i int) int64 { return int64(row(i).Lo) })
		return
	}
	f.out.Resize(f.rows)
	eachRow(f, f.out.Wides, row)
}

// texts fills a result whose rows are appended to dst.
func (f *frame) texts(row func(dst []byte, i int) []byte) {
	out := f.out
	out.Resize(f.rows)
	for i := range out.Spans {
		start := len(out.Data)
		if !f.isNull(i) {
			out.Data = row(out.Data, i)
			if size := len(out.Data) - start; (size > column.MaxValueBytes || start > maxBatchBytes || f.err != nil) && !f.fits(i, int64(size)) {
				return
			}
		}
		out.Spans[i] = column.Span{Start: uint32(start), End: uint32(len(out.Data))}
	}
}

// substrings fills a result whose rows are parts of the first argument's, without copying.
func (f *frame) substrings(row func(s []byte, i int) (lo, hi int)) {
	in, out := f.args[0], f.out
	out.Resize(f.rows)
	out.Borrow(in.Data)
	for i, span := range in.Spans {
		lo, hi := 0, 0
		if !f.isNull(i) {
			lo, hi = row(in.Data[span.Start:span.End], i)
		}
		out.Spans[i] = column.Span{Start: span.Start + uint32(lo), End: span.Start + uint32(hi)}
	}
}

// appends fills a result of any type, to which row appends one value.
func (f *frame) appends(row func(out *column.Vector, i int)) {
	f.out.Reset()
	for i := 0; i < f.rows && f.err == nil; i++ {
		if f.isNull(i) {
			f.out.AppendNull()
		} else {
			row(f.out, i)
		}
	}
}
