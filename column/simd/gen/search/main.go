// Command search generates the kernels that look for a substring.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

func main() {
	ConstraintExpr("!purego")
	candidate()
	Generate()
}

// candidate tests 64 starts at a step for the needle's first, middle and last bytes.
func candidate() {
	emit.Func("candidateAVX2", "func(data, needle []byte, starts int) int")
	data, needle, last, middle, at := emit.Base("data"), emit.Base("needle"), emit.Len("needle"), GP64(), GP64()
	MOVQ(last, middle)
	SHRQ(U8(1), middle)
	DECQ(last)
	MOVQ(data, at)
	places := []Mem{{Base: at}, {Base: at, Index: middle, Scale: 1}, {Base: at, Index: last, Scale: 1}}
	var wanted [3]VecVirtual
	for i, place := range places {
		wanted[i], place.Base = YMM(), needle
		VPBROADCASTB(place, wanted[i])
	}
	halves := [2]VecVirtual{YMM(), YMM()}
	emit.Loop(emit.Word("starts"), 64, func() {
		for h, found := range halves {
			VPCMPEQB(places[0].Offset(32*h), wanted[0], found)
			for i := 1; i < len(places); i++ {
				equal := YMM()
				VPCMPEQB(places[i].Offset(32*h), wanted[i], equal)
				VPAND(equal, found, found)
			}
		}
		either := YMM()
		VPOR(halves[0], halves[1], either)
		VPTEST(either, either)
		JNZ(LabelRef("found"))
		emit.Advance(at, 64)
	})
	JMP(LabelRef("return"))

	Label("found")
	low, high := GP64(), GP64()
	VPMOVMSKB(halves[0], low.As32())
	VPMOVMSKB(halves[1], high.As32())
	SHLQ(U8(32), high)
	ORQ(high, low)
	TZCNTQ(low, low)
	ADDQ(low, at)

	Label("return")
	SUBQ(data, at)
	Store(at, ReturnIndex(0))
	emit.Return()
}
