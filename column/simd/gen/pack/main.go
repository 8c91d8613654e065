// Command pack generates the kernels that read bit-packed values, 64 at a step, and write them, 8 at a step.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

func main() {
	ConstraintExpr("!purego")
	for _, w := range []emit.Width{emit.AVX2, emit.AVX512} {
		for _, lane := range []int{4, 8} {
			unpack(w, lane, false)
			match(w, lane)
		}
		unpack(w, 8, true)
	}
	packNarrow()
	packWide()
	Generate()
}

// reader spreads packed values over lanes: it moves each value's bytes to its
// lane, shifts and masks, as the plan parameter says.
type reader struct {
	w              emit.Width
	lane           int
	src, stride    GPVirtual
	starts         []GPVirtual // Where AVX2 loads each 16 bytes, since it shuffles no further.
	shuffle, shift []VecVirtual
	mask           VecVirtual
}

func newReader(w emit.Width, lane int) *reader {
	const shuffleAt, shiftAt, startsAt, strideAt, maskAt = 0, 64, 128, 160, 168
	plan := emit.Word("plan")
	field := func(at int) GPVirtual {
		r := GP64()
		MOVQ(emit.At(plan, at), r)
		return r
	}
	r := &reader{w: w, lane: lane, src: emit.Base("src"), stride: field(strideAt), mask: w.Broadcast(field(maskAt), lane)}
	for i := range max(1, 8*lane/int(w)) {
		r.shuffle = append(r.shuffle, w.Load(emit.At(plan, shuffleAt+32*i)))
		r.shift = append(r.shift, w.Load(emit.At(plan, shiftAt+32*i)))
		if w == emit.AVX2 {
			r.starts = append(r.starts, field(startsAt+16*i), field(startsAt+16*i+8))
		}
	}
	return r
}

// read passes the next 64 values to use, a register at a time, with the number of the first.
func (r *reader) read(use func(x VecVirtual, first int)) {
	PREFETCHT0(emit.At(r.src, 2048))
	for first := 0; first < 64; {
		for i := range r.shuffle {
			x := r.w.Register()
			if r.w == emit.AVX512 {
				VPERMB(emit.At(r.src, 0), r.shuffle[i], x)
			} else {
				VBROADCASTI128(Mem{Base: r.src, Index: r.starts[2*i], Scale: 1}, x)
				VINSERTI128(U8(1), Mem{Base: r.src, Index: r.starts[2*i+1], Scale: 1}, x, x)
				VPSHUFB(r.shuffle[i], x, x)
			}
			if r.lane == 4 {
				VPSRLVD(r.shift[i], x, x)
			} else {
				VPSRLVQ(r.shift[i], x, x)
			}
			VANDPS(r.mask, x, x)
			use(x, first)
			first += int(r.w) / r.lane
		}
		ADDQ(r.stride, r.src)
	}
}

func unpack(w emit.Width, lane int, scaled bool) {
	name, element := fmt.Sprint("unpack", 8*lane), map[int]string{4: "uint32", 8: "int64"}[lane]
	if scaled {
		name += "Scaled"
	}
	emit.Func(name+w.String(), "func(dst []"+element+", src []byte, plan *[22]uint64, base, scale uint64)")
	r, dst := newReader(w, lane), emit.Base("dst")
	base, scale := w.Broadcast(emit.Word("base"), lane), w.Broadcast(emit.Word("scale"), lane)
	emit.Loop(emit.Len("dst"), 64, func() {
		r.read(func(x VecVirtual, first int) {
			if lane == 4 {
				VPMULLD(scale, x, x)
				VPADDD(base, x, x)
			} else {
				if scaled {
					multiply(w, scale, x)
				}
				VPADDQ(base, x, x)
			}
			VMOVUPS(x, emit.At(dst, first*lane))
		})
		emit.Advance(dst, 64*lane)
	})
	emit.Return()
}

// multiply multiplies the 64-bit lanes of x by those of factor.
func multiply(w emit.Width, factor, x VecVirtual) {
	if w == emit.AVX512 {
		VPMULLQ(factor, x, x)
		return
	}
	a, b := YMM(), YMM()
	VPSRLQ(U8(32), x, a)
	VPMULUDQ(factor, a, a)
	VPSRLQ(U8(32), factor, b)
	VPMULUDQ(x, b, b)
	VPADDQ(a, b, a)
	VPSLLQ(U8(32), a, a)
	VPMULUDQ(factor, x, x)
	VPADDQ(a, x, x)
}

// match sets a bit for each value x with x-low <= span, unsigned. Flipping the
// sign bits turns that into the signed comparison that AVX2 has.
func match(w emit.Width, lane int) {
	emit.Func(fmt.Sprint("match", 8*lane, w.String()), "func(dst []uint64, src []byte, plan *[22]uint64, low, span uint64)")
	r, dst := newReader(w, lane), emit.Base("dst")
	flipped := func(name string) VecVirtual {
		x := emit.Word(name)
		BTCQ(U8(8*lane-1), x)
		return w.Broadcast(x, lane)
	}
	low, span := flipped("low"), flipped("span")
	subtract, greater, signs, store := VPSUBQ, VPCMPGTQ, VMOVMSKPD, KMOVB
	if lane == 4 {
		subtract, greater, signs, store = VPSUBD, VPCMPGTD, VMOVMSKPS, KMOVW
	}
	const lessOrEqual = 2
	emit.Loop(emit.Len("dst"), 1, func() {
		outside := GP64()
		r.read(func(x VecVirtual, first int) {
			subtract(low, x, x)
			if w == emit.AVX512 {
				k := K()
				map[int]func(...Op){4: VPCMPD, 8: VPCMPQ}[lane](U8(lessOrEqual), span, x, k)
				store(k, emit.At(dst, first/8))
				return
			}
			greater(span, x, x)
			if first == 0 {
				signs(x, outside.As32())
				return
			}
			part := GP64()
			signs(x, part.As32())
			SHLQ(U8(first), part)
			ORQ(part, outside)
		})
		if w == emit.AVX2 {
			NOTQ(outside)
			MOVQ(outside, emit.At(dst, 0))
		}
		emit.Advance(dst, 8)
	})
	emit.Return()
}
