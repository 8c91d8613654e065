package column

import "slices"

// Interner gives distinct byte strings the codes 0, 1, 2 and so on, in order of
// first sight. The zero Interner is ready for use.
type Interner struct {
	values *Vector
	dict   *Dictionary
	// slots is an open-addressed table at most half full. A slot is the top half
	// of an entry's hash, then its code plus one; 0 is empty.
	slots []uint64

	// recoded holds, for each entry of the last coded input's dictionary, its code here plus one, or 0.
	recoded   []uint32
	recodedID uint64
	hashes    []uint64
}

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
	return in.values.Size() + 8*(cap(in.slots)+cap(in.hashes)) + 4*cap(in.recoded)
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
	in.dict, in.recodedID = nil, 0
}

// Intern returns the code of text, copying it if it is new.
func (in *Interner) Intern(text []byte) uint32 {
	in.reserve(1)
	return in.intern(text, HashBytes(text))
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
	if v.Dict != nil {
		in.recode(codes[before:], v, rows)
	} else {
		const step = 256 // Few enough that the slots touched ahead are still cached when probed.
		for lo := 0; lo < n; lo += step {
			in.internRows(codes[before+lo:before+min(lo+step, n)], v, rows, lo)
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

func (in *Interner) internRows(codes []uint32, v *Vector, rows []uint32, first int) {
	in.reserve(len(codes))
	in.hashes = Sized(in.hashes, len(codes)+1)
	hashes, data := in.hashes[:len(codes)], v.Data
	for i := range hashes {
		s := v.Spans[rowAt(rows, first+i)]
		hashes[i] = HashBytes(data[s.Start:s.End])
	}
	// Loading the slots in a loop with no branch lets their cache misses overlap.
	var touched uint64
	for _, h := range hashes {
		touched += in.slots[in.home(h)]
	}
	in.hashes[len(codes)] = touched
	for i, h := range hashes {
		row := rowAt(rows, first+i)
		if s := v.Spans[row]; s.Start == s.End && v.IsNull(row) {
			codes[i] = 0
		} else {
			codes[i] = in.intern(data[s.Start:s.End], h)
		}
	}
}

func (in *Interner) recode(codes []uint32, v *Vector, rows []uint32) {
	if in.recodedID != v.Dict.ID {
		in.recodedID, in.recoded = v.Dict.ID, in.recoded[:0]
	}
	in.recoded = append(in.recoded, make([]uint32, v.Dict.Values.Len()-len(in.recoded))...)
	for i := range codes {
		row := rowAt(rows, i)
		if v.IsNull(row) {
			codes[i] = 0
			continue
		}
		known := &in.recoded[v.Codes[row]]
		if *known == 0 {
			*known = in.Intern(v.Bytes(row)) + 1
		}
		codes[i] = *known - 1
	}
}

// home returns the first slot to try for a hash, or for a slot's contents.
func (in *Interner) home(hash uint64) int { return int(hash>>32) & (len(in.slots) - 1) }

func (in *Interner) intern(text []byte, hash uint64) uint32 {
	for at := in.home(hash); ; at = (at + 1) & (len(in.slots) - 1) {
		slot := in.slots[at]
		if slot == 0 {
			in.values.AppendBytes(text)
			in.slots[at] = hash>>32<<32 | uint64(len(in.values.Spans))
			return uint32(len(in.values.Spans) - 1)
		}
		if (slot^hash)>>32 == 0 {
			code := uint32(slot) - 1
			if s := in.values.Spans[code]; string(in.values.Data[s.Start:s.End]) == string(text) {
				return code
			}
		}
	}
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
	old := in.slots
	in.slots = make([]uint64, size)
	for _, slot := range old {
		if slot != 0 {
			at := in.home(slot)
			for in.slots[at] != 0 {
				at = (at + 1) & (size - 1)
			}
			in.slots[at] = slot
		}
	}
}
