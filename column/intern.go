package column

import (
	"slices"
	"sync"

	"github.com/doric-db/doric/column/simd"
)

// Interner gives distinct byte strings the codes 0, 1, 2 and so on, in order of
// first sight. The zero Interner is ready for use.
type Interner struct {
	values *Vector
	dict   *Dictionary
	// slots is an open-addressed table at most half full. A slot is an entry's
	// hash, then its code plus one; 0 is empty.
	slots []uint64

	recodings recodings
}

// internStep is the number of rows that are looked up together: few enough
// that what one stage has loaded is still cached for the next.
const internStep = 256

// lookup is the scratch space of one step.
type lookup struct {
	places, misses, hashes, codes, theirs [internStep]uint32
	texts, entries                        [internStep]Span
	slots                                 [internStep]uint64
	differ                                [internStep]bool
	mask                                  [internStep / 64]uint64
}

var lookups = sync.Pool{New: func() any { return new(lookup) }}

// Len returns the number of entries.
func (in *Interner) Len() int {
	if in.values == nil {
		return 0
	}
	return len(in.values.Spans)
}

// Size returns the bytes that the interner's buffers take.
func (in *Interner) Size() int {
	if in.values == nil {
		return 0
	}
	return in.values.Size() + 8*cap(in.slots) + 4*in.recodings.entries()
}

// Dictionary returns the entries. It grows with the interner, and dies at Reset.
func (in *Interner) Dictionary() *Dictionary {
	if in.reserve(0); in.dict == nil {
		in.dict = NewDictionary(in.values)
	}
	return in.dict
}

// Reset forgets every entry and keeps the buffers.
func (in *Interner) Reset() {
	if in.values != nil {
		in.values.Reset()
	}
	clear(in.slots)
	in.dict = nil
	in.recodings.forget()
}

// Intern returns the code of text, copying it if it is new.
func (in *Interner) Intern(text []byte) uint32 {
	in.reserve(1)
	return in.intern(text, simd.HashText(text))
}

// AppendCodes appends the codes of the listed rows of v, or of every row if rows
// is nil. A NULL row gets code 0 and adds no entry, unless there would be none.
// A coded v costs one lookup per entry of its dictionary, not one per row.
func (in *Interner) AppendCodes(codes []uint32, v *Vector, rows []uint32) []uint32 {
	n := len(rows)
	if rows == nil {
		n = v.Len()
	}
	before := len(codes)
	codes = slices.Grow(codes, n)[:before+n]
	l := lookups.Get().(*lookup)
	defer lookups.Put(l)
	var recoded []uint32
	if v.Dict != nil && n > 0 {
		recoded = in.recodings.of(v.Dict)
	}
	for lo := 0; lo < n; lo += internStep {
		step := codes[before+lo : before+min(lo+internStep, n)]
		if v.Dict != nil {
			in.recode(l, step, recoded, v, rows, lo)
		} else {
			in.internRows(l, step, v, rows, lo)
		}
	}
	if n > 0 && in.Len() == 0 {
		in.Intern(nil)
	}
	return codes
}

func rowAt(rows []uint32, i int) int {
	if rows == nil {
		return i
	}
	return int(rows[i])
}

func (in *Interner) internRows(l *lookup, codes []uint32, v *Vector, rows []uint32, first int) {
	texts := v.Spans[min(first, len(v.Spans)):]
	if rows != nil {
		texts = AppendPicked(l.texts[:0], v.Spans, rows[first:][:len(codes)])
	}
	if len(v.Nulls) == 0 {
		in.internSpans(l, codes, v.Data, texts[:len(codes)])
		return
	}
	for i := range codes {
		l.differ[i] = !v.Nulls[rowAt(rows, first+i)]
	}
	places := l.marked(&l.places, len(codes))
	in.internSpans(l, l.codes[:len(places)], v.Data, AppendPicked(l.texts[:0], texts, places))
	clear(codes)
	for i, place := range places {
		codes[place] = l.codes[i]
	}
}

// marked lists the first n places at which differ is set.
func (l *lookup) marked(places *[internStep]uint32, n int) []uint32 {
	mask := l.mask[:(n+63)/64]
	simd.PackBools(mask, l.differ[:n])
	return Mask(mask).AppendRows(places[:0])
}

// recode looks up each entry of v's dictionary once.
func (in *Interner) recode(l *lookup, codes, recoded []uint32, v *Vector, rows []uint32, first int) {
	theirs := v.Codes[min(first, len(v.Codes)):]
	if rows != nil {
		theirs = AppendPicked(l.theirs[:0], v.Codes, rows[first:][:len(codes)])
	}
	simd.Pick(codes, recoded, theirs[:len(codes)])
	differ := l.differ[:len(codes)]
	if len(v.Nulls) > 0 {
		for i, known := range codes {
			null := uint32(bit(v.Nulls[rowAt(rows, first+i)]))
			codes[i] = known&(null-1) | null
		}
	}
	for i, known := range codes {
		codes[i], differ[i] = known-1, known == 0
	}
	places := l.marked(&l.places, len(codes))
	if len(places) == 0 {
		return
	}
	values := v.Dict.Values
	for i, place := range places {
		l.texts[i] = values.Spans[theirs[place]]
	}
	in.internSpans(l, l.codes[:len(places)], values.Data, l.texts[:len(places)])
	for i, place := range places {
		codes[place], recoded[theirs[place]] = l.codes[i], l.codes[i]+1
	}
}

// internSpans takes all the texts through each stage of a lookup before the next. No stage
// branches on what it loads from afar, so the cache misses of many rows overlap.
func (in *Interner) internSpans(l *lookup, codes []uint32, data []byte, texts []Span) {
	in.reserve(len(texts))
	hashes, differ := l.hashes[:len(texts)], l.differ[:len(texts)]
	simd.HashSpans(hashes, data, texts)
	if in.Len() == 0 {
		for i, s := range texts {
			codes[i] = in.intern(data[s.Start:s.End], hashes[i])
		}
		return
	}
	in.guess(codes, hashes, l.slots[:len(texts)])
	simd.PrefetchAt(in.values.Spans, codes)
	entries := AppendPicked(l.entries[:0], in.values.Spans, codes)
	simd.DifferentSpans(differ, data, texts, in.values.Data, entries)
	for _, i := range l.marked(&l.misses, len(texts)) {
		codes[i] = in.intern(data[texts[i].Start:texts[i].End], hashes[i])
	}
}

// guess sets each code to that of an entry with the same hash in one of its first two slots, or else to 0.
func (in *Interner) guess(codes, hashes []uint32, found []uint64) {
	slots, last := in.slots, len(in.slots)-1
	for i, hash := range hashes {
		codes[i] = uint32(home(hash, len(slots)))
	}
	simd.PrefetchAt(slots, codes[:len(hashes)])
	for i, hash := range hashes {
		at := int(codes[i])
		// With the hash taken out, a match is the smaller, and under 1<<32.
		found[i] = min(slots[at]^uint64(hash)<<32, slots[(at+1)&last]^uint64(hash)<<32)
	}
	for i, slot := range found {
		code := slot - 1
		if code >= 1<<32-1 {
			code = 0
		}
		codes[i] = uint32(code)
	}
}

// home returns the first slot to try. Slots are in the order of their hashes, so growing writes them in order.
func home(hash uint32, slots int) int { return int(uint64(hash) * uint64(slots) >> 32) }

func (in *Interner) intern(text []byte, hash uint32) uint32 {
	for at := home(hash, len(in.slots)); ; at = (at + 1) & (len(in.slots) - 1) {
		slot := in.slots[at]
		if slot == 0 {
			in.add(text)
			in.slots[at] = uint64(hash)<<32 | uint64(len(in.values.Spans))
			return uint32(len(in.values.Spans) - 1)
		}
		if uint32(slot>>32) == hash {
			code := uint32(slot) - 1
			if s := in.values.Spans[code]; string(in.values.Data[s.Start:s.End]) == string(text) {
				return code
			}
		}
	}
}

// add appends an entry. It doubles the buffer, where append would add a quarter, and
// leaves room behind the last entry for the kernel that compares it.
func (in *Interner) add(text []byte) {
	v := in.values
	if need := len(text) + 64; cap(v.Data)-len(v.Data) < need {
		v.Data = append(make([]byte, 0, 2*len(v.Data)+need), v.Data...)
	}
	v.AppendBytes(text)
}

// reserve makes room for n more entries.
func (in *Interner) reserve(n int) {
	if in.values == nil {
		in.values = NewVector(Of(String))
	}
	size := max(len(in.slots), 16)
	for size < 2*(len(in.values.Spans)+n) {
		size *= 2
	}
	if size == len(in.slots) {
		return
	}
	in.values.Spans = slices.Grow(in.values.Spans, size/2-len(in.values.Spans))
	old := in.slots
	in.slots = make([]uint64, size)
	for _, slot := range old {
		if slot != 0 {
			at := home(uint32(slot>>32), size)
			for in.slots[at] != 0 {
				at = (at + 1) & (size - 1)
			}
			in.slots[at] = slot
		}
	}
}
