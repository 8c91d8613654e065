// Command real generates the kernels for functions of floats.
package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

const w = emit.AVX2

func main() {
	ConstraintExpr("!purego")
	eachFour("rootsAVX2", func() func(VecVirtual) { return func(x VecVirtual) { VSQRTPD(x, x) } })
	eachFour("logsAVX2", logarithm)
	Generate()
}

// eachFour maps src to dst in place in a register. The body may jump to "done" to stop early.
func eachFour(name string, prepare func() (body func(x VecVirtual))) {
	emit.Func(name, "func(dst, src []float64) (left int)")
	dst, src, count, body := emit.Base("dst"), emit.Base("src"), emit.Len("dst"), prepare()
	emit.Loop(count, 4, func() {
		x := w.Load(emit.At(src, 0))
		body(x)
		VMOVUPD(x, emit.At(dst, 0))
		emit.Advance(src, 32)
		emit.Advance(dst, 32)
	})
	ADDQ(U8(4), count)
	Store(count, ReturnIndex(0))
	emit.Return()
}

// logarithm writes x as m times 2^k, with m within a factor of √2 of 1, and sums
// the series ln m = 2(s + s³/3 + s⁵/5 + ...) in s = (m-1)/(m+1). Its steps are those of simd.Log.
// It stops at a number that is not positive, finite and normal.
func logarithm() func(VecVirtual) {
	const terms = 10
	table, size := GLOBL("logConstants", RODATA|NOPTR), 0
	constant := func(bits uint64) Mem {
		for range 4 {
			DATA(size, U64(bits))
			size += 8
		}
		return table.Offset(size - 32)
	}
	number := func(x float64) Mem { return constant(math.Float64bits(x)) }
	return func(x VecVirtual) {
		k, s, z, sum := YMM(), YMM(), YMM(), YMM()
		VCMPPD(U8(0x19), constant(1<<52), x, k) // Not greater or equal.
		VCMPPD(U8(0x1e), number(math.MaxFloat64), x, s)
		VORPD(k, s, s)
		VPTEST(s, s)
		JNZ(LabelRef("done"))

		one, lowest := number(1), number(math.Sqrt2/2)
		VPADDQ(constant(math.Float64bits(1)-math.Float64bits(math.Sqrt2/2)), x, x)
		VPSRLQ(U8(52), x, k)
		VPOR(number(1<<52), k, k)
		VSUBPD(number(1<<52+1023), k, k)
		VPAND(constant(1<<52-1), x, x)
		VPADDQ(lowest, x, x)

		VADDPD(one, x, s)
		VSUBPD(one, x, x)
		VDIVPD(s, x, s)
		VMULPD(s, s, z)
		VMULPD(number(2.0/(2*terms+1)), z, sum)
		for i := terms - 1; i > 0; i-- {
			VADDPD(number(2/float64(2*i+1)), sum, sum)
			VMULPD(z, sum, sum)
		}
		VSUBPD(sum, x, sum)
		VMULPD(s, sum, sum)
		VMULPD(number(math.Ln2-0x1.62e42fp-1), k, z)
		VSUBPD(z, sum, sum)
		VSUBPD(sum, x, x)
		VMULPD(number(0x1.62e42fp-1), k, k)
		VADDPD(k, x, x)
	}
}
