package encoding

import (
	"math/bits"
	"unsafe"

	"github.com/doric-db/doric/column/simd"
)

// A sequence of n integers starts with one of these. The reader knows n. Arithmetic wraps.
//
//	packed      width | base | scale | bits        value i is base + scale*bits[i]
//	patched     rows | packed | exceptions         the listed rows take the exceptions instead
//	runs        starts | values                    each value repeats until the next start
//	dictionary  count | entries | codes            value i is entries[codes[i]]
//	delta       anchors | deltas                   value i is value i-1 plus deltas[i]; anchors holds every 64th value
//	counter     see counter.go
type intEncoding uint8

const (
	packed intEncoding = iota
	patched
	runs
	dictionary
	delta
	counter
)

const (
	anchorStride = 64 // A random read of a delta sequence adds up at most this many.
	maxIntsDepth = 6
)

// ints is a parsed sequence of integers. It points into its page.
type ints struct {
	encoding intEncoding
	width    uint8
	n        int32
	// A packed or patched sequence. bits runs on to the end of the page, as slack for the kernels.
	base, scale int64
	bits        []byte

	inner *ints // Exceptions, run values, codes, deltas or distances.
	table *ints // Dictionary entries or anchors.
	rows  rowSet
}

func (s *ints) len() int { return int(s.n) }

func parseInts(in *Input, n, depth int) *ints {
	s := new(ints)
	s.parse(in, n, depth)
	return s
}

func (s *ints) parse(in *Input, n, depth int) {
	if depth > maxIntsDepth {
		in.Fail("encodings are nested too deep")
	}
	s.n, s.encoding = int32(n), intEncoding(in.Count(int(counter)))
	switch s.encoding {
	case packed:
		s.parsePacked(in)
	case patched:
		s.rows.parse(in, in.Count(n), n)
		s.parsePacked(in)
		s.inner = parseInts(in, s.rows.count, depth+1)
	case runs:
		if s.rows.parse(in, in.Count(n), n); n == 0 || !s.rows.words.Has(0) {
			in.Fail("no run starts at the first row")
		}
		s.inner = parseInts(in, s.rows.count, depth+1)
	case dictionary:
		if s.table = parseInts(in, in.Count(n), depth+1); s.table.n == 0 {
			in.Fail("a dictionary is empty")
		}
		s.inner = parseInts(in, n, depth+1)
	case delta:
		s.table = parseInts(in, (n+anchorStride-1)/anchorStride, depth+1)
		if s.inner = parseInts(in, n, depth+1); n == 0 || s.inner.encoding > patched {
			in.Fail("deltas are missing or not packed")
		}
	case counter:
		s.base = in.Int()
		s.rows.parse(in, in.Count(n), n)
		s.inner = parseInts(in, s.rows.count, depth+1)
	}
}

func (s *ints) parsePacked(in *Input) {
	width := in.Count(64)
	s.width, s.base, s.scale = uint8(width), in.Int(), int64(in.Uint())
	if width > simd.MaxPackedWidth && width != 64 || s.scale == 0 {
		in.Fail("packed values have an impossible width or scale")
	}
	s.bits = in.Bytes(simd.PackedSize(s.len(), width))
	s.bits = s.bits[:cap(s.bits)]
}

// memory returns the bytes that s takes apart from its page.
func (s *ints) memory() int {
	if s == nil {
		return 0
	}
	return int(unsafe.Sizeof(*s)) + s.rows.memory() + s.inner.memory() + s.table.memory()
}

// String names the encodings, outermost first.
func (s *ints) String() string {
	switch {
	case s.encoding == patched:
		return "patched"
	case s.encoding != packed:
		return [...]string{runs: "runs>", dictionary: "dictionary>", delta: "delta>", counter: "counter>"}[s.encoding] + s.inner.String()
	case s.width == 0:
		return "constant"
	default:
		return "packed"
	}
}

func (s *ints) packedAt(i int) int64 {
	return s.base + s.scale*int64(simd.PackedAt(s.bits, i, int(s.width)))
}

// at returns value i.
func (d *Decoder) at(s *ints, i int) int64 {
	switch s.encoding {
	case packed:
		return s.packedAt(i)
	case patched:
		if before, member := s.rows.rank(i); member != 0 {
			return d.at(s.inner, before)
		}
		return s.packedAt(i)
	case runs:
		before, member := s.rows.rank(i)
		return d.at(s.inner, before+member-1)
	case dictionary:
		code := d.at(s.inner, i)
		if uint64(code) >= uint64(s.table.n) {
			d.fail(badCode)
			return 0
		}
		return d.at(s.table, int(code))
	case counter:
		return d.counterAt(s, i)
	default:
		x := d.at(s.table, i/anchorStride)
		if s.inner.encoding == packed && s.inner.width == 0 {
			return x + int64(i%anchorStride)*s.inner.base
		}
		for _, step := range d.deltasFrom(s, i/anchorStride)[1 : i%anchorStride+1] {
			x += step
		}
		return x
	}
}

const badCode = "a code is outside its dictionary"

// deltasFrom returns the deltas from one anchor to the next, valid until the next call.
func (d *Decoder) deltasFrom(s *ints, anchor int) []int64 {
	deltas := s.inner
	n := min(anchorStride, s.len()-anchor*anchorStride)
	simd.Unpack(d.group[:n], deltas.bits[anchor*anchorStride/8*int(deltas.width):], int(deltas.width), deltas.base, deltas.scale)
	if deltas.encoding == patched && deltas.rows.words[anchor] != 0 {
		group := d.group // Reading an exception may come back here.
		for next, w := int(deltas.rows.ranks[anchor]), deltas.rows.words[anchor]; w != 0; next, w = next+1, w&(w-1) {
			group[bits.TrailingZeros64(w)] = d.at(deltas.inner, next)
		}
		d.group = group
	}
	return d.group[:n]
}

// decode fills dst with all of s.
func decode[T simd.Lane](d *Decoder, dst []T, s *ints) {
	defer d.release(d.used)
	switch s.encoding {
	case packed, patched:
		simd.Unpack(dst, s.bits, int(s.width), T(s.base), T(s.scale))
		if s.encoding == patched {
			simd.Scatter(dst, decoded[T](d, s.inner), s.rows.words)
		}
	case runs:
		simd.Repeat(dst, decoded[T](d, s.inner), s.rows.words)
	case dictionary:
		entries, codes := decoded[T](d, s.table), decoded[uint32](d, s.inner)
		if int(simd.MaxCode(codes)) >= len(entries) {
			d.fail(badCode)
			return
		}
		simd.Pick(dst, entries, codes)
	case counter:
		simd.CountUp(dst, decoded[T](d, s.inner), s.rows.words, T(s.base))
	case delta:
		values := simd.Reinterpret[int64](dst)
		narrow := len(values) != len(dst)
		if narrow {
			values = take[int64](&d.scratch, len(dst))
		}
		decode(d, values, s.inner)
		simd.PrefixSums(values, d.at(s.table, 0)-values[0])
		if narrow {
			for i, x := range values {
				dst[i] = T(x)
			}
		}
	}
}

// decoded returns all of s in scratch.
func decoded[T simd.Lane](d *Decoder, s *ints) []T {
	values := take[T](&d.scratch, s.len())
	decode(d, values, s)
	return values
}

// randomCost is about how many values of each encoding are decoded in the time of one random read.
var randomCost = [...]int{packed: 4, patched: 6, runs: 20, dictionary: 12, delta: 80, counter: 16}

// pick fills dst with the listed values of s, or all of them if rows is nil.
func pick[T simd.Lane](d *Decoder, dst []T, s *ints, rows []uint32) {
	switch {
	case rows == nil:
		decode(d, dst, s)
	case len(rows)*randomCost[s.encoding] > s.len():
		defer d.release(d.used)
		simd.Pick(dst, decoded[T](d, s), rows)
	case s.encoding <= patched:
		simd.PickPacked(dst, s.bits, rows, int(s.width), T(s.base), T(s.scale))
		for i := 0; i < len(rows) && s.encoding == patched; i++ {
			if s.rows.words.Has(int(rows[i])) {
				dst[i] = T(d.at(s, int(rows[i])))
			}
		}
	default:
		for i, row := range rows {
			dst[i] = T(d.at(s, int(row)))
		}
	}
}
