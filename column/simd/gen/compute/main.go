// Command compute generates the kernels that evaluate expressions, four numbers at a step.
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
	checked("addAVX2", add)
	checked("subtractAVX2", subtract)
	multiply()
	floorDivide("quotientsAVX2", false)
	floorDivide("remaindersAVX2", true)
	greater()
	expandMask()
	wipe()
	flipLetters()
	ascending()
	Generate()
}

// eachFour sets dst from x and y.
func eachFour(compute func(x, y VecVirtual) VecVirtual) {
	dst, x, y, at := emit.Base("dst"), emit.Base("x"), emit.Base("y"), GP64()
	XORQ(at, at)
	emit.Loop(emit.Len("dst"), 4, func() {
		VMOVDQU(compute(w.Load(Mem{Base: x, Index: at, Scale: 1}), w.Load(Mem{Base: y, Index: at, Scale: 1})), Mem{Base: dst, Index: at, Scale: 1})
		emit.Advance(at, 32)
	})
}

// returnOr returns the bitwise or of a vector's lanes.
func returnOr(lanes VecVirtual, result int) {
	half, r := XMM(), GP64()
	VEXTRACTI128(U8(1), lanes, half)
	VPOR(lanes.AsX(), half, half)
	VPSRLDQ(U8(8), half, lanes.AsX())
	VPOR(lanes.AsX(), half, half)
	VMOVQ(half, r)
	Store(r, ReturnIndex(result))
}

// checked takes an operation that also gives two vectors whose signs are both set where it wrapped.
func checked(name string, op func(x, y VecVirtual) VecVirtual) {
	emit.Func(name, "func(dst, x, y []int64) (signs int64)")
	signs := w.Constant(0, 8)
	eachFour(func(x, y VecVirtual) VecVirtual {
		result := op(x, y)
		VPAND(x, y, x)
		VPOR(x, signs, signs)
		return result
	})
	returnOr(signs, 0)
	emit.Return()
}

func add(x, y VecVirtual) VecVirtual {
	sum := YMM()
	VPADDQ(x, y, sum)
	VPXOR(sum, x, x)
	VPXOR(sum, y, y)
	return sum
}

func subtract(x, y VecVirtual) VecVirtual {
	difference := YMM()
	VPSUBQ(y, x, difference)
	VPXOR(x, y, y)
	VPXOR(difference, x, x)
	return difference
}

// multiply builds each product from 32-bit halves, and gathers the bits that the operands use.
func multiply() {
	emit.Func("multiplyAVX2", "func(dst, x, y []int64) (xBits, yBits int64)")
	zero, used := w.Constant(0, 8), [2]VecVirtual{w.Constant(0, 8), w.Constant(0, 8)}
	eachFour(func(x, y VecVirtual) VecVirtual {
		operands, crossed, product := [2]VecVirtual{x, y}, [2]VecVirtual{YMM(), YMM()}, YMM()
		for i, operand := range operands {
			magnitude := YMM()
			VPCMPGTQ(operand, zero, magnitude)
			VPXOR(operand, magnitude, magnitude)
			VPOR(magnitude, used[i], used[i])
			VPSRLQ(U8(32), operand, crossed[i])
			VPMULUDQ(operands[1-i], crossed[i], crossed[i])
		}
		VPADDQ(crossed[0], crossed[1], crossed[0])
		VPSLLQ(U8(32), crossed[0], crossed[0])
		VPMULUDQ(x, y, product)
		VPADDQ(crossed[0], product, product)
		return product
	})
	returnOr(used[0], 0)
	returnOr(used[1], 1)
	emit.Return()
}

// floorDivide shifts the divisor's factors of two out of each number, and divides what is left
// as a float. Half is added first, so that the error in the reciprocal cannot cross a whole number.
// It stops at a number that is negative or too large for that.
func floorDivide(name string, wantRest bool) {
	emit.Func(name, "func(dst, src []int64, shift, odd, reciprocal uint64) (left int)")
	dst, src, count := emit.Base("dst"), emit.Base("src"), emit.Len("dst")
	shift, reciprocal := w.Broadcast(emit.Word("shift"), 8), w.Broadcast(emit.Word("reciprocal"), 8)
	bias, belowBias := w.Constant(math.Float64bits(1<<52), 8), w.Constant(math.Float64bits(1<<52-0.5), 8)
	tooLarge, sign := w.Constant(math.MaxUint64&^(1<<49-1), 8), w.Constant(1<<63, 8)
	var odd VecVirtual
	if wantRest {
		odd = w.Broadcast(emit.Word("odd"), 8)
	}
	emit.Loop(count, 4, func() {
		x, y, result := w.Load(emit.At(src, 0)), YMM(), YMM()
		VPSRLVQ(shift, x, y)
		VPAND(sign, x, result)
		VPOR(y, result, result)
		VPTEST(tooLarge, result)
		JNZ(LabelRef("done"))
		VPOR(bias, y, result)
		VSUBPD(belowBias, result, result)
		VMULPD(reciprocal, result, result)
		VROUNDPD(U8(9), result, result) // Down.
		if wantRest {
			VMULPD(odd, result, result)
		}
		VADDPD(bias, result, result)
		VPXOR(bias, result, result)
		if wantRest {
			VPSLLVQ(shift, result, result)
			VPSUBQ(result, x, result)
		}
		VMOVDQU(result, emit.At(dst, 0))
		emit.Advance(src, 32)
		emit.Advance(dst, 32)
	})
	ADDQ(U8(4), count)
	Store(count, ReturnIndex(0))
	emit.Return()
}

func greater() {
	emit.Func("greaterAVX2", "func(dst []uint64, x, y []int64)")
	dst, x, y := emit.Base("dst"), emit.Base("x"), emit.Base("y")
	emit.Loop(emit.Len("dst"), 1, func() {
		word := GP64()
		XORQ(word, word)
		for i := range 16 {
			v, found := w.Load(emit.At(x, 32*i)), GP64()
			VPCMPGTQ(emit.At(y, 32*i), v, v)
			VMOVMSKPD(v, found.As32())
			SHLQ(U8(4*i), found)
			ORQ(found, word)
		}
		MOVQ(word, emit.At(dst, 0))
		emit.Advance(dst, 8)
		emit.Advance(x, 512)
		emit.Advance(y, 512)
	})
	emit.Return()
}

func expandMask() {
	emit.Func("expandMaskAVX2", "func(dst []int64, mask []uint64)")
	dst, mask, one, places := emit.Base("dst"), emit.Base("mask"), w.Constant(1, 8), w.Constant(0x03020100, 4)
	VPMOVZXBQ(places.AsX(), places)
	emit.Loop(emit.Len("mask"), 1, func() {
		word := YMM()
		VPBROADCASTQ(emit.At(mask, 0), word)
		VPSRLVQ(places, word, word)
		for i := range 16 {
			bits := YMM()
			VPSRLQ(U8(4*i), word, bits)
			VPAND(one, bits, bits)
			VMOVDQU(bits, emit.At(dst, 32*i))
		}
		emit.Advance(dst, 512)
		emit.Advance(mask, 8)
	})
	emit.Return()
}

func wipe() {
	emit.Func("wipeAVX2", "func(values []int64, flags []bool)")
	values, flags, one := emit.Base("values"), emit.Base("flags"), w.Constant(1, 8)
	emit.Loop(emit.Len("values"), 4, func() {
		kept := YMM()
		VPMOVZXBQ(emit.At(flags, 0), kept)
		VPSUBQ(one, kept, kept)
		VPAND(emit.At(values, 0), kept, kept)
		VMOVDQU(kept, emit.At(values, 0))
		emit.Advance(values, 32)
		emit.Advance(flags, 4)
	})
	emit.Return()
}

// flipLetters moves the 26 letters to the bottom of the signed bytes, where one comparison finds them.
func flipLetters() {
	const everyByte = 0x0101010101010101
	emit.Func("flipLettersAVX2", "func(dst, src []byte, toBottom uint64) (seen uint64)")
	dst, src, toBottom := emit.Base("dst"), emit.Base("src"), w.Broadcast(emit.Word("toBottom"), 8)
	pastLetters, caseBit, seen := w.Constant((0x80+26)*everyByte, 8), w.Constant(0x20*everyByte, 8), w.Constant(0, 8)
	emit.Loop(emit.Len("src"), 32, func() {
		text, flips := w.Load(emit.At(src, 0)), YMM()
		VPOR(text, seen, seen)
		VPADDB(toBottom, text, flips)
		VPCMPGTB(flips, pastLetters, flips)
		VPAND(caseBit, flips, flips)
		VPXOR(flips, text, text)
		VMOVDQU(text, emit.At(dst, 0))
		emit.Advance(src, 32)
		emit.Advance(dst, 32)
	})
	returnOr(seen, 0)
	emit.Return()
}

// ascending compares each of the values with the one after it, which must exist.
func ascending() {
	emit.Func("descentsAVX2", "func(values []uint32) (found uint64)")
	values, found := emit.Base("values"), w.Constant(0, 8)
	emit.Loop(emit.Len("values"), 8, func() {
		x, least := w.Load(emit.At(values, 0)), YMM()
		VPMINUD(emit.At(values, 4), x, least)
		VPXOR(x, least, least)
		VPOR(least, found, found)
		emit.Advance(values, 32)
	})
	returnOr(found, 0)
	emit.Return()
}
