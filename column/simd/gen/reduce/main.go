// Command reduce generates the kernels that fold a block into a few numbers.
// Each leaves its lanes for the caller to combine.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

func main() {
	ConstraintExpr("!purego")
	sumInts()
	minMaxInts(emit.AVX2)
	minMaxInts(emit.AVX512)
	countBits()
	maxCode()
	sumFloats()
	minMaxFloats()
	Generate()
}

// fold keeps the registers stored at the lanes parameter, and passes them to
// step with the address of each 128 bytes of values, which have the given size.
func fold(w emit.Width, size, registers int, step func(lanes []VecVirtual, values Mem)) {
	out, values := emit.Word("lanes"), emit.Base("values")
	lanes := make([]VecVirtual, registers)
	for i := range lanes {
		lanes[i] = w.Load(emit.At(out, i*int(w)))
	}
	emit.Loop(emit.Len("values"), 128/size, func() {
		step(lanes, emit.At(values, 0))
		emit.Advance(values, 128)
	})
	for i, v := range lanes {
		VMOVUPS(v, emit.At(out, i*int(w)))
	}
	emit.Return()
}

func sumInts() {
	emit.Func("sumIntsAVX2", "func(lanes *[2][8]uint64, values []int64)")
	sign := emit.AVX2.Constant(1<<63, 8)
	fold(emit.AVX2, 8, 4, func(lanes []VecVirtual, values Mem) {
		for i := range 4 {
			x, total, tops := emit.AVX2.Load(values.Offset(32*i)), lanes[i%2], lanes[2+i%2]
			VPADDQ(x, total, total)
			VPXOR(sign, x, x)
			VPSRLQ(U8(32), x, x)
			VPADDQ(x, tops, tops)
		}
	})
}

func minMaxInts(w emit.Width) {
	emit.Func("minMaxInts"+w.String(), "func(lanes *[2][16]int64, values []int64)")
	n := 128 / int(w)
	fold(w, 8, 2*n, func(lanes []VecVirtual, values Mem) {
		for i := range n {
			x, least, greatest := w.Load(values.Offset(i*int(w))), lanes[i], lanes[n+i]
			if w == emit.AVX512 {
				VPMINSQ(x, least, least)
				VPMAXSQ(x, greatest, greatest)
				continue
			}
			better := YMM()
			VPCMPGTQ(x, least, better)
			VBLENDVPD(better, x, least, least)
			VPCMPGTQ(greatest, x, better)
			VBLENDVPD(better, x, greatest, greatest)
		}
	})
}

// countBits is here because the compiler tests for POPCNT before each use of it.
func countBits() {
	emit.Func("countBitsPOPCNT", "func(mask []uint64) int")
	mask, total := emit.Base("mask"), GP64()
	XORL(total.As32(), total.As32())
	emit.Loop(emit.Len("mask"), 4, func() {
		var counts [4]GPVirtual
		for i := range counts {
			counts[i] = GP64()
			POPCNTQ(emit.At(mask, 8*i), counts[i])
		}
		ADDQ(counts[1], counts[0])
		ADDQ(counts[3], counts[2])
		ADDQ(counts[2], counts[0])
		ADDQ(counts[0], total)
		emit.Advance(mask, 32)
	})
	Store(total, ReturnIndex(0))
	RET()
}

func maxCode() {
	emit.Func("maxCodeAVX2", "func(lanes *[16]uint32, values []uint32)")
	fold(emit.AVX2, 4, 2, func(lanes []VecVirtual, values Mem) {
		for i := range 4 {
			VPMAXUD(values.Offset(32*i), lanes[i%2], lanes[i%2])
		}
	})
}

func sumFloats() {
	emit.Func("sumFloatsAVX2", "func(lanes *[16]float64, values []float64)")
	fold(emit.AVX2, 8, 4, func(lanes []VecVirtual, values Mem) {
		for i, total := range lanes {
			VADDPD(values.Offset(32*i), total, total)
		}
	})
}

// minMaxFloats relies on VMINPD and VMAXPD keeping the running value when the new one is NaN.
func minMaxFloats() {
	const unordered = 3
	emit.Func("minMaxFloatsAVX2", "func(lanes *[3][16]float64, values []float64)")
	fold(emit.AVX2, 8, 9, func(lanes []VecVirtual, values Mem) {
		for i := range 4 {
			x := emit.AVX2.Load(values.Offset(32 * i))
			VMINPD(lanes[i], x, lanes[i])
			VMAXPD(lanes[4+i], x, lanes[4+i])
			VCMPPD(U8(unordered), x, x, x)
			VORPD(x, lanes[8], lanes[8])
		}
	})
}
