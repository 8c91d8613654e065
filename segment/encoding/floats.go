package encoding

import (
	"math"
	"sort"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Floats are stored as integers: their bits, or, since most were once decimal text, their digits (ALP).
//
//	0 | bits
//	1 or 2 | exponent | digits | rows | the bits of those rows, which digits cannot give
//
// A value is its digits divided by 10^exponent; after a 2, rounded to single precision as well.
type floatEncoding uint8

const (
	floatBits floatEncoding = iota
	doubleDigits
	singleDigits
)

const maxExponent = 18

// decimals says how digits become floats.
type decimals struct {
	encoding floatEncoding
	exponent uint8
}

func (c decimals) power() float64 { return math.Pow10(int(c.exponent)) }

// digits rounds x times power to an integer, which is out of range unless x is small enough.
func digits(x, power float64) int64 {
	const bias = 3 << 51 // Its last place is worth one.
	return int64(math.Float64bits(float64(x*power)+bias) - math.Float64bits(bias))
}

func inDigitRange(digits int64) bool { return uint64(digits+simd.MaxDividend) <= 2*simd.MaxDividend }

func (c decimals) value(digits int64) float64 {
	x := float64(digits) / c.power()
	if c.encoding == singleDigits {
		return float64(float32(x))
	}
	return x
}

func (c decimals) values(dst []float64, digits []int64) {
	simd.Divide(dst, digits, c.power())
	if c.encoding == singleDigits {
		for i, x := range dst {
			dst[i] = float64(float32(x))
		}
	}
}

// chooseDecimals returns the exponent that makes a sample of values smallest, unless their bits are smaller still.
func chooseDecimals(values []float64, single bool) decimals {
	const exceptionBits = 64 + fewShare
	c, best, bestCost := decimals{encoding: doubleDigits}, decimals{}, 50.0
	if single {
		c.encoding, bestCost = singleDigits, 24
	}
	stride := max(len(values)/32, min(8, len(values)/8)) | 1
	for ; c.exponent <= maxExponent; c.exponent++ {
		tried, missed, least, greatest := 0.0, 0.0, int64(math.MaxInt64), int64(math.MinInt64)
		for i := 0; i < len(values); i += stride {
			tried++
			if n := digits(values[i], c.power()); inDigitRange(n) && math.Float64bits(c.value(n)) == math.Float64bits(values[i]) {
				least, greatest = min(least, n), max(greatest, n)
			} else {
				missed++
			}
		}
		if missed == tried {
			continue
		}
		if cost := float64(simd.PackedWidth(uint64(greatest-least))) + exceptionBits*missed/tried; cost < bestCost {
			best, bestCost = c, cost
		}
		if missed == 0 {
			break
		}
	}
	return best
}

// AppendFloats appends the values of a FloatForm page. single says that they are of type FLOAT.
func (e *Encoder) AppendFloats(dst []byte, values []float64, single bool) []byte {
	defer e.release(e.used)
	c, stored := chooseDecimals(values, single), simd.Reinterpret[int64](values)
	if dst = append(dst, byte(c.encoding)); c.encoding == floatBits {
		return e.appendInts(dst, stored, anyInts)
	}
	n, power := len(values), c.power()
	whole, back, missed := take[int64](&e.scratch, n), take[float64](&e.scratch, n), column.Mask(takeMask(&e.scratch, n))
	for i, x := range values {
		if whole[i] = digits(x, power); !inDigitRange(whole[i]) {
			whole[i] = 0
		}
	}
	c.values(back, whole)
	clear(missed)
	for i, x := range simd.Reinterpret[int64](back) {
		if x != stored[i] {
			missed.Add(i)
		}
	}
	// An exception takes its neighbour's digits, which cost the least.
	exceptions := take[uint32](&e.scratch, n)
	exceptions = exceptions[:simd.MaskRows(exceptions, missed)]
	firstExact := 0
	for firstExact < n-1 && missed.Has(firstExact) {
		firstExact++
	}
	for _, row := range exceptions {
		whole[row] = whole[max(firstExact, int(row)-1)]
	}
	dst = appendRowSet(e.appendInts(append(dst, c.exponent), whole, anyInts), missed, n)
	return e.appendInts(dst, simd.Compress(whole, stored, missed), onlyPatched)
}

func (p *Page) parseFloats(in *Input, n int) {
	p.decimals.encoding = floatEncoding(in.Count(int(singleDigits)))
	if p.decimals.encoding == floatBits {
		p.values.parse(in, n, 0)
		return
	}
	p.decimals.exponent = uint8(in.Count(maxExponent))
	p.values.parse(in, n, 0)
	if count := in.Count(n); count > 0 {
		p.exceptions = new(rowSet)
		p.exceptions.parse(in, count, n)
		p.second = parseInts(in, count, 0)
	} else {
		parseInts(in, 0, 0)
	}
}

func (d *Decoder) pickFloats(dst []float64, p *Page, rows []uint32) {
	stored := simd.Reinterpret[int64](dst)
	if pick(d, stored, &p.values, rows); p.decimals.encoding == floatBits {
		return
	}
	if p.decimals.values(dst, stored); p.exceptions == nil {
		return
	}
	if rows == nil {
		simd.Scatter(stored, decoded[int64](d, p.second), p.exceptions.words)
	}
	for i, row := range rows {
		if before, member := p.exceptions.rank(int(row)); member != 0 {
			stored[i] = d.at(p.second, before)
		}
	}
}

// matchFloats sets a bit for each value whose column.FloatRank lies from low to high.
func (d *Decoder) matchFloats(dst column.Mask, p *Page, low, high int64) {
	if p.decimals.encoding == floatBits {
		d.matchFloatBits(dst, &p.values, low, high)
		return
	}
	// Values rise with their digits, so the range is a range of digits too.
	firstDigits := func(reached func(rank int64) bool) int64 {
		return int64(sort.Search(2*simd.MaxDividend+1, func(i int) bool {
			return reached(column.FloatRank(p.decimals.value(int64(i) - simd.MaxDividend)))
		})) - simd.MaxDividend
	}
	if key := (digitRange{decimals: p.decimals, low: low, high: high}); d.digitRange != key {
		d.digitRange = key
		d.digitTest.low = firstDigits(func(rank int64) bool { return rank >= low })
		d.digitTest.high = firstDigits(func(rank int64) bool { return rank > high }) - 1
	}
	if d.match(dst, &p.values, &d.digitTest); p.exceptions == nil {
		return
	}
	matches, spread := takeMask(&d.scratch, p.second.len()), takeMask(&d.scratch, p.values.len())
	d.matchFloatBits(matches, p.second, low, high)
	simd.Deposit(spread, matches, p.exceptions.words)
	dst.AndNot(p.exceptions.words)
	dst.Or(spread)
}

// digitRange is a range of ranks in pages of one exponent.
type digitRange struct {
	decimals  decimals
	low, high int64
}

// matchFloatBits uses that the bits of a float, apart from its sign, are the magnitude of its rank.
func (d *Decoder) matchFloatBits(dst column.Mask, s *ints, low, high int64) {
	const infinity, sign = 0x7ff << 52, math.MinInt64
	if clear(dst); low > high {
		return
	}
	if high == math.MaxInt64 { // The rank of every NaN.
		d.matchAlso(dst, s, min(max(low, 0), infinity+1), high)
		d.matchAlso(dst, s, sign+infinity+1, -1)
	} else {
		d.matchAlso(dst, s, max(low, 0), min(high, infinity))
	}
	if low <= 0 && high >= -infinity {
		d.matchAlso(dst, s, sign-min(high, 0), sign-max(low, -infinity))
	}
}
