package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

// eachEight generates the rest of a kernel, which passes write eight values less their base. They fill width bytes.
func eachEight(write func(x VecVirtual, out Mem)) {
	dst, values, width := emit.Base("dst"), emit.Base("values"), emit.Word("width")
	base := emit.AVX512.Broadcast(emit.Word("base"), 8)
	emit.Loop(emit.Len("values"), 8, func() {
		x := emit.AVX512.Load(emit.At(values, 0))
		VPSUBQ(base, x, x)
		write(x, emit.At(dst, 0))
		emit.Advance(values, 64)
		ADDQ(width, dst)
	})
	emit.Return()
}

// packNarrow cuts values to bytes, and takes from those the bits that are in kept.
func packNarrow() {
	emit.Func("packNarrowAVX512", "func(dst []byte, values []int64, base int64, width int, kept uint64)")
	kept := emit.Word("kept")
	eachEight(func(x VecVirtual, out Mem) {
		word := GP64()
		VPMOVQB(x, x.AsX())
		VMOVQ(x.AsX(), word)
		PEXTQ(kept, word, word)
		MOVQ(word, out)
	})
}

// packWide shifts each value within its lane, then moves the bytes of the even lanes and of the odd ones to their places.
func packWide() {
	const shiftsAt, ordersAt, takenAt, maskAt = 0, 64, 192, 208
	emit.Func("packWideAVX512", "func(dst []byte, values []int64, base int64, width int, plan *[27]uint64)")
	plan, mask := emit.Word("plan"), ZMM()
	VPBROADCASTQ(emit.At(plan, maskAt), mask)
	shifts := emit.AVX512.Load(emit.At(plan, shiftsAt))
	var orders, taken [2]Register
	for i := range orders {
		orders[i], taken[i] = emit.AVX512.Load(emit.At(plan, ordersAt+64*i)), K()
		KMOVQ(emit.At(plan, takenAt+8*i), taken[i])
	}
	eachEight(func(x VecVirtual, out Mem) {
		even, odd := ZMM(), ZMM()
		VPANDQ(mask, x, x)
		VPSLLVQ(shifts, x, x)
		VPERMB_Z(x, orders[0], taken[0], even)
		VPERMB_Z(x, orders[1], taken[1], odd)
		VPORQ(even, odd, x)
		VMOVUPS(x, out)
	})
}
