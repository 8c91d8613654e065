package column

import (
	"slices"

	"github.com/doric-db/doric/column/simd"
)

// CopySlack is the room that copying text wants beyond the end of Data. A short
// value is copied as this many bytes, which takes no call and no jump on its length.
const CopySlack = 64

func (v *Vector) appendTextRange(src *Vector, lo, hi int) {
	first, nulls := len(v.Spans), part(src.Nulls, lo, hi)
	if src.Dict != nil {
		v.Spans = AppendPicked(v.Spans, src.Dict.Values.Spans, src.Codes[lo:hi])
		for i, null := range nulls {
			v.Spans[first+i].emptyIf(null)
		}
		v.copyTexts(v.Spans[first:], src.Dict.Values.Data)
		return
	}
	v.Spans = append(v.Spans, src.Spans[lo:hi]...)
	spans := v.Spans[first:]
	start, end, gaps := spans[0].Start, spans[0].Start, uint32(0)
	for _, s := range spans {
		gaps, end = gaps|(s.Start^end), s.End
	}
	if gaps != 0 {
		v.copyTexts(spans, src.Data)
		return
	}
	shift := uint32(len(v.Data)) - start
	v.Data = append(v.Data, src.Data[start:end]...)
	for i, s := range spans {
		spans[i] = Span{s.Start + shift, s.End + shift}
	}
}

func (v *Vector) appendTextRows(src *Vector, rows []uint32) {
	first := len(v.Spans)
	if src.Dict == nil {
		v.Spans = AppendPicked(v.Spans, src.Spans, rows)
		v.copyTexts(v.Spans[first:], src.Data)
		return
	}
	v.Spans = slices.Grow(v.Spans, len(rows))[:first+len(rows)]
	spans, entries := v.Spans[first:], src.Dict.Values.Spans
	for i, row := range rows {
		spans[i] = entries[src.Codes[row]]
	}
	if len(src.Nulls) > 0 {
		for i, row := range rows {
			spans[i].emptyIf(src.Nulls[row])
		}
	}
	v.copyTexts(spans, src.Dict.Values.Data)
}

func (s *Span) emptyIf(empty bool) { s.End -= (s.End - s.Start) & -uint32(bit(empty)) }

// copyTexts appends to Data the parts of from that spans locate, and points spans at the copies.
func (v *Vector) copyTexts(spans []Span, from []byte) {
	size := 0
	for _, s := range spans {
		size += s.Len()
	}
	at := len(v.Data)
	v.Data = slices.Grow(v.Data, size)[:at+size]
	simd.Join(v.Data[:cap(v.Data)], at, from, spans)
}
