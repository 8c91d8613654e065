// Command digits generates the kernels that pack several columns into one word for each row.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

func main() {
	ConstraintExpr("!purego")
	for _, to := range []int{4, 8} {
		for _, from := range []int{4, 8} {
			addDigits(to, from)
		}
	}
	distances()
	Generate()
}

// addDigits takes lanes of so many bytes. keep is all ones, or zero to ignore what dst holds.
func addDigits(to, from int) {
	emit.Func(fmt.Sprintf("addDigits%dTo%dAVX2", 8*from, 8*to), "func(dst, src *byte, n int, base, shift, keep uint64)")
	dst, src, w := emit.Word("dst"), emit.Word("src"), emit.AVX2
	base, shift, keep := w.Broadcast(emit.Word("base"), to), w.Broadcast(emit.Word("shift"), to), w.Broadcast(emit.Word("keep"), to)
	lanes := int(w) / to
	emit.Loop(emit.Word("n"), lanes, func() {
		x, old := YMM(), YMM()
		switch {
		case from < to:
			VPMOVZXDQ(emit.At(src, 0), x)
		case from > to:
			VSHUFPS(U8(0b10_00_10_00), emit.At(src, 32), w.Load(emit.At(src, 0)), x)
			VPERMQ(U8(0b11_01_10_00), x, x)
		default:
			VMOVDQU(emit.At(src, 0), x)
		}
		if to == 4 {
			VPSUBD(base, x, x)
			VPSLLVD(shift, x, x)
		} else {
			VPSUBQ(base, x, x)
			VPSLLVQ(shift, x, x)
		}
		VPAND(emit.At(dst, 0), keep, old)
		VPOR(old, x, x)
		VMOVDQU(x, emit.At(dst, 0))
		emit.Advance(src, lanes*from)
		emit.Advance(dst, int(w))
	})
	emit.Return()
}

// distances compares unsigned numbers as signed ones, by flipping their top bits.
func distances() {
	emit.Func("distancesAVX2", "func(dst []uint32, values []int64, flippedLow, flippedLimit uint64)")
	dst, values, w := emit.Base("dst"), emit.Base("values"), emit.AVX2
	low, limit := w.Broadcast(emit.Word("flippedLow"), 8), w.Broadcast(emit.Word("flippedLimit"), 8)
	emit.Loop(emit.Len("values"), 8, func() {
		first, second := w.Load(emit.At(values, 0)), w.Load(emit.At(values, 32))
		for _, x := range []Op{first, second} {
			beyond := YMM()
			VPSUBQ(low, x, x)
			VPCMPGTQ(limit, x, beyond)
			VBLENDVPD(beyond, limit, x, x)
		}
		VSHUFPS(U8(0b10_00_10_00), second, first, first)
		VPERMQ(U8(0b11_01_10_00), first, first)
		VMOVDQU(first, emit.At(dst, 0))
		emit.Advance(values, 64)
		emit.Advance(dst, 32)
	})
	emit.Return()
}
