package segment

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/segment/encoding"
)

// textWriter holds one chunk of a text stream.
type textWriter struct {
	// The strings to store: the dictionary's entries, or else the value of each row.
	data  []byte
	spans []column.Span
	codes []uint32 // For each row, if there is a dictionary.

	joined     []byte
	interner   column.Interner
	renumbered []uint32 // For each entry of a vector's dictionary, its code here. All noCode between uses.
	entries    []uint32
	ranks      textRanks
}

const noCode = math.MaxUint32

// minInterned is the fewest rows that are worth looking for repeats in.
const minInterned = 256

// minLightBounded is the fewest texts of a light segment that are worth a zone map.
const minLightBounded = 1024

// repeatsEnough reports whether a dictionary of so many entries pays for so many rows.
func repeatsEnough(entries, rows int) bool { return entries > 0 && entries <= rows*7/10 }

// collect takes the listed rows of v, none NULL, and reports whether it has coded them.
func (t *textWriter) collect(v *column.Vector, rows []uint32, intern bool) (coded bool) {
	if v.Dict != nil {
		values := v.Dict.Values
		t.renumber(v, rows)
		t.data = values.Data
		if coded = repeatsEnough(len(t.entries), len(rows)); coded {
			t.spans = column.AppendPicked(t.spans[:0], values.Spans, t.entries)
			return true
		}
		t.spans = column.Sized(t.spans, len(rows))
		for i, code := range t.codes {
			t.spans[i] = values.Spans[t.entries[code]]
		}
		return false
	}
	if intern && t.intern(v, rows) {
		values := t.interner.Dictionary().Values
		t.data, t.spans = values.Data, append(t.spans[:0], values.Spans...)
		return true
	}
	t.data, t.spans = v.Data, column.AppendPicked(t.spans[:0], v.Spans, rows)
	return false
}

// renumber codes rows by the entries that they use, in order of first use, which keeps a block's codes close together.
func (t *textWriter) renumber(v *column.Vector, rows []uint32) {
	t.codes, t.entries = column.AppendPicked(t.codes[:0], v.Codes, rows), t.entries[:0]
	if size := v.Dict.Values.Len(); size > len(t.renumbered) {
		t.renumbered = slices.Repeat([]uint32{noCode}, size+size/4)
	}
	// Whether an entry is new is hard to predict, so find the new ones among many rows without a branch, then visit only those.
	const step = 256
	var olds [step]uint32
	var unseen [step / 64]uint64
	renumbered := t.renumbered
	for lo := 0; lo < len(t.codes); lo += step {
		codes := t.codes[lo:min(lo+step, len(t.codes))]
		copy(olds[:], codes)
		simd.Pick(codes, renumbered, codes)
		simd.MatchPacked(unseen[:], simd.Reinterpret[byte](t.codes[lo:]), len(codes), 32, noCode, noCode)
		for w, word := range unseen[:ceilDiv(len(codes), 64)] {
			for ; word != 0; word &= word - 1 {
				i := w*64 + bits.TrailingZeros64(word)
				old := olds[i%step]
				if renumbered[old] == noCode {
					renumbered[old], t.entries = uint32(len(t.entries)), append(t.entries, old)
				}
				codes[i] = renumbered[old]
			}
		}
	}
	for _, old := range t.entries {
		renumbered[old] = noCode
	}
}

// intern codes rows, unless it finds early on that they seldom repeat.
func (t *textWriter) intern(v *column.Vector, rows []uint32) bool {
	if len(rows) < minInterned {
		return false
	}
	t.interner.Reset()
	t.codes = t.codes[:0]
	// Repeats grow commoner as rows go by, so the early checks are lenient.
	for _, check := range [...]struct{ rows, percentDistinct int }{{4096, 98}, {32768, 85}, {len(rows), 100}} {
		t.codes = t.interner.AppendCodes(t.codes, v, rows[len(t.codes):min(check.rows, len(rows))])
		if t.interner.Len()*100 > len(t.codes)*check.percentDistinct {
			return false
		}
		if len(t.codes) == len(rows) {
			break
		}
	}
	return repeatsEnough(t.interner.Len(), len(rows))
}

func (w *columnWriter) writeText(v *column.Vector, s *streamRows) error {
	t := &w.text
	coded := t.collect(v, s.values, !w.encoder.Light)
	size := encoding.TextSize(t.spans)
	if size > encoding.MaxPageText {
		return fmt.Errorf("a chunk holds %d bytes of text, and the limit is %d", size, encoding.MaxPageText)
	}
	if !simd.Ascending(t.spans) { // Bring scattered strings together, so that only this pass waits for memory.
		t.joined = column.Sized(t.joined, size+column.CopySlack)
		simd.Join(t.joined, 0, t.data, t.spans)
		t.data = t.joined
	}
	var symbols *encoding.Symbols
	if !w.out.zstd { // zstd does better on the text itself.
		symbols = w.learn(size)
	}
	if coded {
		w.index = encoding.AppendCount(symbols.Append(append(w.index, byte(encoding.CodeForm))), len(t.spans))
		w.writeCodes(s, symbols)
		return nil
	}
	w.index = encoding.AppendCount(symbols.Append(append(w.index, byte(encoding.TextForm))), int(w.out.size()))
	w.writeBlocks(s, column.BytesLayout, func(dst []byte, lo, hi int, stats *column.Stats) []byte {
		if s.depth == 0 && (w.sorted || !w.encoder.Light || hi-lo >= minLightBounded) {
			t.bound(stats, t.spans[lo:hi])
		}
		return w.encoder.AppendText(dst, t.data, t.spans[lo:hi], symbols)
	})
	return nil
}

func (t *textWriter) bound(stats *column.Stats, spans []column.Span) {
	t.ranks.reset(t.data, spans)
	t.ranks.bound(stats, t.ranks.ranks)
}

func (w *columnWriter) learn(size int) *encoding.Symbols {
	symbols := w.encoder.Learn(w.text.data, w.text.spans, size, w.symbols[w.name])
	if symbols != nil {
		const mostKept = 512
		if w.symbols == nil || len(w.symbols) >= mostKept {
			w.symbols = make(map[streamName]*encoding.Symbols)
		}
		w.symbols[w.name] = symbols
	}
	return symbols
}

// writeCodes writes a stream's dictionary, then its blocks.
func (w *columnWriter) writeCodes(s *streamRows, symbols *encoding.Symbols) {
	t, b := &w.text, &w.block
	w.index = encoding.AppendCount(w.index, int(w.out.size()))
	for entries := range slices.Chunk(t.spans, dictionaryPageEntries) {
		dst := encoding.AppendPresence(w.out.beginPage(), nil, len(entries))
		w.index = encoding.AppendCount(w.index, int(w.out.endPage(w.encoder.AppendText(dst, t.data, entries, symbols)).size))
	}
	t.ranks.reset(t.data, t.spans)
	w.writeBlocks(s, column.BytesLayout, func(dst []byte, lo, hi int, stats *column.Stats) []byte {
		codes := t.codes[lo:hi]
		if w.sorted && s.depth == 0 { // A block of keys shares a longer prefix than the whole dictionary, so its bounds can be finer.
			b.Spans = column.AppendPicked(b.Spans[:0], t.spans, codes)
			t.bound(stats, b.Spans)
		} else if s.depth == 0 {
			b.Ints = column.AppendPicked(b.Ints[:0], t.ranks.ranks, codes)
			t.ranks.bound(stats, b.Ints)
		}
		return w.encoder.AppendCodes(dst, codes)
	})
}
