// Command match generates the kernels that test unpacked values and set a bit for each.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

func main() {
	ConstraintExpr("!purego")
	matchSet("matchSmallSetAVX2", true)
	matchSet("matchSetAVX2", false)
	repeats()
	unpackBools()
	Generate()
}

// words fills dst from the values parameter. test returns a byte's worth of bits for the eight values it is given.
func words(lane int, test func(values Mem) GPVirtual) {
	dst, values := emit.Base("dst"), emit.Base("values")
	emit.Loop(emit.Len("dst"), 1, func() {
		for i := range 8 {
			MOVB(test(emit.At(values, 8*lane*i)).As8(), emit.At(dst, i))
		}
		emit.Advance(values, 64*lane)
		emit.Advance(dst, 8)
	})
	emit.Return()
}

// matchSet looks each value up in a bit set, which stays in a register if it is small.
func matchSet(name string, small bool) {
	emit.Func(name, "func(dst []uint64, values []uint32, set []uint64)")
	set, last := emit.Base("set"), emit.Len("set")
	LEAQ(Mem{Base: last, Index: last, Scale: 1, Disp: -1}, last)
	lastPart, low := emit.AVX2.Broadcast(last, 4), emit.AVX2.Constant(31, 4)
	words(4, func(values Mem) GPVirtual {
		x, at, part, found := emit.AVX2.Load(values), YMM(), YMM(), GP64()
		VPSRLD(U8(5), x, at)
		if small {
			VPERMD(emit.At(set, 0), at, part)
		} else {
			all := YMM()
			VPMINUD(lastPart, at, at)
			VPCMPEQD(low, low, all)
			VPXOR(low, low, part)
			VPGATHERDD(all, Mem{Base: set, Index: at, Scale: 4}, part)
			VPOR(at, all, all) // Keeps avo from giving the gather one register twice.
		}
		VPANDN(low, x, x)
		VPSLLVD(x, part, part)
		VMOVMSKPS(part, found.As32())
		return found
	})
}

// repeats tests whether each value equals the next.
func repeats() {
	emit.Func("repeatsAVX2", "func(dst []uint64, values []int64)")
	words(8, func(values Mem) GPVirtual {
		halves := [2]GPVirtual{GP64(), GP64()}
		for i, half := range halves {
			x := emit.AVX2.Load(values.Offset(32 * i))
			VPCMPEQQ(values.Offset(32*i+8), x, x)
			VMOVMSKPD(x, half.As32())
		}
		SHLL(U8(4), halves[1].As32())
		ORL(halves[1].As32(), halves[0].As32())
		return halves[0]
	})
}

func unpackBools() {
	emit.Func("unpackBoolsBMI2", "func(dst []bool, mask []uint64, flip uint64)")
	dst, mask, flip, ones := emit.Base("dst"), emit.Base("mask"), emit.Word("flip"), GP64()
	MOVQ(U64(0x0101010101010101), ones)
	emit.Loop(emit.Len("mask"), 1, func() {
		word, flags := GP64(), GP64()
		MOVQ(emit.At(mask, 0), word)
		XORQ(flip, word)
		for i := range 8 {
			PDEPQ(ones, word, flags)
			MOVQ(flags, emit.At(dst, 8*i))
			SHRQ(U8(8), word)
		}
		emit.Advance(dst, 64)
		emit.Advance(mask, 8)
	})
	RET()
}
