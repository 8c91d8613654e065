// Command text generates the kernels that find the structure of CSV and JSON.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	findBytesAVX2()
	findBytesAVX512()
	classifyJSONAVX2()
	Generate()
}

const findSignature = "func(dst *uint32, data *byte, from, to int, set uint32) int"

// finder holds the arguments that both versions of findBytes share.
type finder struct{ dst, out, data, at, to, set reg.Register }

func newFinder(name string) finder {
	TEXT(name, NOSPLIT, findSignature)
	Pragma("noescape")
	f := finder{
		dst: Load(Param("dst"), GP64()), out: GP64(), data: Load(Param("data"), GP64()),
		at: Load(Param("from"), GP64()), to: Load(Param("to"), GP64()), set: Load(Param("set"), GP32()),
	}
	MOVQ(f.dst, f.out)
	return f
}

// needles fills one vector with each byte of the set.
func (f finder) needles(vector func() reg.VecVirtual) (needles [4]reg.VecVirtual) {
	for i := range needles {
		needles[i] = vector()
		VMOVD(f.set, needles[i].AsX())
		VPBROADCASTB(needles[i].AsX(), needles[i])
		SHRL(U8(8), f.set)
	}
	return needles
}

// finish ends a block that had count matches, and returns after the last.
func (f finder) finish(count reg.Register) {
	LEAQ(Mem{Base: f.out, Index: count, Scale: 4}, f.out)
	ADDQ(U8(64), f.at)
	CMPQ(f.at, f.to)
	JB(LabelRef("block"))
	SUBQ(f.dst, f.out)
	SHRQ(U8(2), f.out)
	Store(f.out, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func findBytesAVX2() {
	f := newFinder("findBytesAVX2")
	needles := f.needles(YMM)
	Label("block")
	masks := [2]reg.GPVirtual{GP64(), GP64()}
	for half, mask := range masks {
		text, found, equal := YMM(), YMM(), YMM()
		VMOVDQU(Mem{Base: f.data, Index: f.at, Scale: 1, Disp: 32 * half}, text)
		VPCMPEQB(needles[0], text, found)
		for _, needle := range needles[1:] {
			VPCMPEQB(needle, text, equal)
			VPOR(equal, found, found)
		}
		VPMOVMSKB(found, mask.As32())
	}
	mask, count, next := masks[0], GP64(), GP64()
	SHLQ(U8(32), masks[1])
	ORQ(masks[1], mask)
	POPCNTQ(mask, count)
	JZ(LabelRef("done"))
	MOVQ(f.out, next)
	// Eight offsets are stored whether or not there are that many: a jump would cost more.
	Label("eight")
	for i := range 8 {
		offset := GP64()
		TZCNTQ(mask, offset)
		BLSRQ(mask, mask)
		ADDQ(f.at, offset)
		MOVL(offset.As32(), Mem{Base: next, Disp: 4 * i})
	}
	ADDQ(U8(32), next)
	TESTQ(mask, mask)
	JNZ(LabelRef("eight"))
	Label("done")
	f.finish(count)
}

func findBytesAVX512() {
	lanes := GLOBL("textLanes", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, U64(0x0706050403020100+0x0808080808080808*uint64(i)))
	}
	f := newFinder("findBytesAVX512")
	needles, numbers := f.needles(ZMM), ZMM()
	VMOVDQU64(lanes, numbers)
	Label("block")
	text, found, equal := ZMM(), K(), K()
	VMOVDQU64(Mem{Base: f.data, Index: f.at, Scale: 1}, text)
	VPCMPEQB(needles[0], text, found)
	for _, needle := range needles[1:] {
		VPCMPEQB(needle, text, equal)
		KORQ(equal, found, found)
	}
	count, packed, base, offsets := GP64(), ZMM(), ZMM(), ZMM()
	KMOVQ(found, count)
	POPCNTQ(count, count)
	VPCOMPRESSB_Z(numbers, found, packed)
	VPBROADCASTD(f.at.(reg.GPVirtual).As32(), base)
	for quarter := range 4 {
		if quarter > 0 {
			CMPQ(count, U8(16*quarter))
			JBE(LabelRef("done"))
			VALIGND(U8(4), packed, packed, packed)
		}
		VPMOVZXBD(packed.AsX(), offsets)
		VPADDD(base, offsets, offsets)
		VMOVDQU32(offsets, Mem{Base: f.out, Disp: 64 * quarter})
	}
	Label("done")
	f.finish(count)
}

func classifyJSONAVX2() {
	TEXT("classifyJSONAVX2", NOSPLIT, "func(stops, nonDigits, data *byte, blocks int)")
	Pragma("noescape")
	stops, nonDigits := Load(Param("stops"), GP64()), Load(Param("nonDigits"), GP64())
	data, blocks := Load(Param("data"), GP64()), Load(Param("blocks"), GP64())
	repeated := func(b byte) reg.VecVirtual {
		r, v := GP32(), YMM()
		MOVL(U32(b), r)
		VMOVD(r, v.AsX())
		VPBROADCASTB(v.AsX(), v)
		return v
	}
	quote, backslash, lastControl := repeated('"'), repeated('\\'), repeated(0x1f)
	// Adding this moves the digits to the bottom of the signed range.
	shift, lastDigit := repeated(0x80-'0'), repeated(0x80+9)

	Label("block")
	text, found, equal, mask := YMM(), YMM(), YMM(), GP32()
	VMOVDQU(Mem{Base: data}, text)
	VPMINUB(lastControl, text, found)
	VPCMPEQB(found, text, found)
	for _, needle := range []reg.VecVirtual{quote, backslash} {
		VPCMPEQB(needle, text, equal)
		VPOR(equal, found, found)
	}
	VPMOVMSKB(found, mask)
	MOVL(mask, Mem{Base: stops})
	VPADDB(shift, text, text)
	VPCMPGTB(lastDigit, text, found)
	VPMOVMSKB(found, mask)
	MOVL(mask, Mem{Base: nonDigits})
	ADDQ(U8(32), data)
	ADDQ(U8(4), stops)
	ADDQ(U8(4), nonDigits)
	DECQ(blocks)
	JNZ(LabelRef("block"))
	VZEROUPPER()
	RET()
}
