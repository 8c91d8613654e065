// Command number generates the kernel that reads decimal numbers.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat number.go.
const (
	maxBytes = 24
	notPlain = 0x80
	maxTop   = 921
)

func main() {
	ConstraintExpr("!purego")
	// The 32 bytes at offset n keep the last n bytes of a vector.
	tail := GLOBL("numberTail", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, U64(-uint64(i/4)))
	}

	TEXT("readNumbersAVX2", NOSPLIT, "func(digits *int64, forms *byte, data *byte, spans *uint32, n int)")
	Pragma("noescape")
	digits, forms := Load(Param("digits"), GP64()), Load(Param("forms"), GP64())
	data, spans, n := Load(Param("data"), GP64()), Load(Param("spans"), GP64()), Load(Param("n"), GP64())
	tails := GP64()
	LEAQ(tail, tails)
	repeated := func(x uint32) reg.VecVirtual {
		r, v := GP32(), YMM()
		MOVL(U32(x), r)
		VMOVD(r, v.AsX())
		VPBROADCASTD(v.AsX(), v)
		return v
	}
	zeros, points, overNine := repeated(0x30303030), repeated(0x2e2e2e2e), repeated(0x76767676)
	tens, hundreds, myriads := repeated(0x010a010a), repeated(0x00010064), repeated(0x00012710)

	// Each number is loaded so that it ends with the vector, and the bytes before it become zeros.
	Label("next")
	start, end, length, form, scratch := GP64(), GP64(), GP64(), GP64(), GP64()
	MOVL(Mem{Base: spans}, start.As32())
	MOVL(Mem{Base: spans, Disp: 4}, end.As32())
	MOVQ(end, length)
	SUBQ(start, length)
	LEAQ(Mem{Base: length, Disp: -1}, scratch)
	CMPQ(scratch, U8(maxBytes))
	JAE(LabelRef("other"))
	CMPQ(end, U8(33))
	JB(LabelRef("other"))
	XORL(form.As32(), form.As32())
	CMPB(Mem{Base: data, Index: start, Scale: 1}, U8('-'))
	SETEQ(form.As8())
	SUBQ(form, length)
	JZ(LabelRef("other"))
	SHLL(U8(6), form.As32())
	text, keep, found := YMM(), YMM(), YMM()
	VMOVDQU(Mem{Base: data, Index: end, Scale: 1, Disp: -32}, text)
	VMOVDQU(Mem{Base: tails, Index: length, Scale: 1}, keep)
	VPCMPEQB(points, text, found)
	VPTEST(keep, found)
	JZ(LabelRef("whole"))

	// What precedes the last point is taken from one byte earlier, which closes the gap.
	fraction := GP64()
	VPMOVMSKB(found, scratch.As32())
	BSRL(scratch.As32(), scratch.As32())
	MOVL(U32(31), fraction.As32())
	SUBL(scratch.As32(), fraction.As32())
	JZ(LabelRef("other"))
	ORL(fraction.As32(), form.As32())
	earlier := YMM()
	VMOVDQU(Mem{Base: data, Index: end, Scale: 1, Disp: -33}, earlier)
	VMOVDQU(Mem{Base: tails, Index: fraction, Scale: 1}, found)
	VPBLENDVB(found, text, earlier, text)
	VMOVDQU(Mem{Base: tails, Index: length, Scale: 1, Disp: -1}, keep)

	Label("whole")
	VPSUBB(zeros, text, text)
	VPAND(keep, text, text)
	VPADDUSB(overNine, text, found)
	VPMOVMSKB(found, scratch.As32())
	TESTL(scratch.As32(), scratch.As32())
	JNZ(LabelRef("other"))
	VPMADDUBSW(tens, text, text)
	VPMADDWD(hundreds, text, text)
	VPACKUSDW(text, text, text)
	VPMADDWD(myriads, text, text)
	value := GP64()
	VPEXTRD(U8(1), text.AsX(), value.As32())
	CMPL(value.As32(), U32(maxTop))
	JA(LabelRef("other"))
	VEXTRACTI128(U8(1), text, text.AsX())
	VMOVQ(text.AsX(), scratch)
	IMUL3Q(U32(1e8), value, value)
	MOVL(scratch.As32(), start.As32())
	ADDQ(start, value)
	IMUL3Q(U32(1e8), value, value)
	SHRQ(U8(32), scratch)
	ADDQ(scratch, value)

	Label("store")
	MOVQ(value, Mem{Base: digits})
	MOVB(form.As8(), Mem{Base: forms})
	ADDQ(U8(8), digits)
	ADDQ(U8(8), spans)
	INCQ(forms)
	DECQ(n)
	JNZ(LabelRef("next"))
	VZEROUPPER()
	RET()

	Label("other")
	XORL(value.As32(), value.As32())
	MOVL(U32(notPlain), form.As32())
	JMP(LabelRef("store"))
	Generate()
}
