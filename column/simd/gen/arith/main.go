// Command arith generates the kernels that finish decoding a block of numbers in place.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

func main() {
	ConstraintExpr("!purego")
	divide(emit.AVX2)
	divide(emit.AVX512)
	prefixSums()
	Generate()
}

// divide converts by adding each integer to the bits of a float whose last place is worth one.
func divide(w emit.Width) {
	emit.Func("divide"+w.String(), "func(dst []float64, src []int64, divisor uint64)")
	dst, src := emit.Base("dst"), emit.Base("src")
	divisor, bias := w.Broadcast(emit.Word("divisor"), 8), w.Constant(math.Float64bits(3<<51), 8)
	emit.Loop(emit.Len("src"), int(w)/8, func() {
		x := w.Register()
		VPADDQ(emit.At(src, 0), bias, x)
		VSUBPD(bias, x, x)
		VDIVPD(divisor, x, x)
		VMOVUPS(x, emit.At(dst, 0))
		emit.Advance(src, int(w))
		emit.Advance(dst, int(w))
	})
	emit.Return()
}

func prefixSums() {
	emit.Func("prefixSumsAVX2", "func(values []int64, start int64)")
	values, total := emit.Base("values"), emit.AVX2.Broadcast(emit.Word("start"), 8)
	zero := emit.AVX2.Constant(0, 8)
	emit.Loop(emit.Len("values"), 4, func() {
		x, moved := emit.AVX2.Load(emit.At(values, 0)), YMM()
		VPSLLDQ(U8(8), x, moved)
		VPADDQ(moved, x, x)
		VPERMQ(U8(0b01_01_00_00), x, moved)
		VPBLENDD(U8(0x0f), zero, moved, moved)
		VPADDQ(moved, x, x)
		VPERMQ(U8(0xff), x, moved)
		VPADDQ(total, x, x)
		VPADDQ(moved, total, total)
		VMOVDQU(x, emit.At(values, 0))
		emit.Advance(values, 32)
	})
	emit.Return()
}
