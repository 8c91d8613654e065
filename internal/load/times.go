package load

import (
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// A Parquet, ORC or Arrow file may hold times past the year 9999. A query may show them, but no table takes them.

func holdsTimes(t column.Type) bool {
	return t.Kind.IsTime() || slices.ContainsFunc(t.Fields, func(f column.Field) bool { return holdsTimes(f.Type) })
}

func (m *mapper) checkTimes(t *target, v *column.Vector) {
	if timesFit(v, 0, v.Len()) {
		return
	}
	for row := range v.Len() {
		if !timesFit(v, row, row+1) {
			m.reject(row, "column "+t.Name, fmt.Errorf("%s is %w", column.Quote(column.AppendText(nil, v, row)), column.ErrRange))
		}
	}
}

// timesFit reports whether every time within rows lo to hi-1 is in range.
func timesFit(v *column.Vector, lo, hi int) bool {
	switch {
	case lo == hi || !holdsTimes(v.Type):
		return true
	case v.Type.Kind == column.Date:
		least, greatest := simd.MinMaxInts(v.Ints[lo:hi])
		return least >= column.MinDate && greatest <= column.MaxDate
	case v.Type.Kind == column.DateTime:
		least, greatest := simd.MinMaxInts(v.Ints[lo:hi])
		return least >= column.MinDateTime && greatest <= column.MaxDateTime
	}
	spans := []column.Span{{Start: uint32(lo), End: uint32(hi)}}
	if v.Type.Kind != column.Struct {
		spans = v.Spans[lo:hi]
	}
	for _, child := range v.Children {
		if slices.ContainsFunc(spans, func(s column.Span) bool { return !timesFit(child, int(s.Start), int(s.End)) }) {
			return false
		}
	}
	return true
}
