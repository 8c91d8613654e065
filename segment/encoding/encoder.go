package encoding

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Encoder writes pages, reusing its buffers. The zero Encoder is ready for use.
//
// A page is AppendPresence, then the values of the rows that are not NULL, from the method for its Form.
type Encoder struct {
	// Light spends no time on choosing: integers are packed, and no symbols are learnt.
	Light bool

	scratch
	dictionaryWait int // Pages to pass before trying a dictionary again.
	dictionaryRest int // The wait after the next failure.

	finder      *simd.SymbolFinder
	finding     *Symbols // What finder is set up for.
	text, codes []byte
	frames      []int64
}

// StartColumn forgets what earlier pages suggested about the next.
func (e *Encoder) StartColumn() { e.dictionaryWait, e.dictionaryRest = 0, 0 }

// AppendPresence starts a page of n rows. present has those that are not NULL, or is nil if that is all.
func AppendPresence(dst []byte, present column.Mask, n int) []byte {
	if present == nil {
		return AppendCount(dst, n)
	}
	return appendRowSet(dst, present, n)
}

// AppendInts appends the values of an IntForm page.
func (e *Encoder) AppendInts(dst []byte, values []int64) []byte {
	return e.appendInts(dst, values, anyInts)
}

// AppendCodes appends the values of a CodeForm page. They take least room if numbered in order of first use.
func (e *Encoder) AppendCodes(dst []byte, codes []uint32) []byte {
	defer e.release(e.used)
	values := take[int64](&e.scratch, len(codes))
	simd.Unpack(values, simd.Reinterpret[byte](codes), 32, 0, 1)
	return e.appendInts(dst, values, codeChoices)
}

// AppendWides appends the values of a WideForm page: the low halves, then how
// the high halves differ from those of values that fit an int64.
func (e *Encoder) AppendWides(dst []byte, values []column.Int128) []byte {
	defer e.release(e.used)
	lows, highs := take[int64](&e.scratch, len(values)), take[int64](&e.scratch, len(values))
	for i, x := range values {
		lows[i], highs[i] = int64(x.Lo), x.Hi^int64(x.Lo)>>63
	}
	return e.appendInts(e.appendInts(dst, lows, anyInts), highs, anyInts)
}

// AppendLists appends the values of a ListForm page: n+1 offsets into the
// elements, which are stored end to end in pages of their own, and their number.
func (e *Encoder) AppendLists(dst []byte, spans []column.Span) []byte {
	defer e.release(e.used)
	offsets := e.offsetsOf(spans)
	return AppendCount(e.appendInts(dst, offsets, offsetChoices), int(offsets[len(spans)]))
}
