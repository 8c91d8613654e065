// Command spans generates the kernels that hash and compare strings where they lie.
//
// Both read whole blocks of 64 bytes and mask what is past a string's end, so that most strings
// take no branch that depends on their length. They stop at one whose blocks would leave the data.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	// The 64 bytes at offset 64-n keep the first n bytes of a block.
	heads := GLOBL("spanHeads", RODATA|NOPTR)
	for i := range 16 {
		DATA(8*i, U64(uint64(i/8)-1))
	}
	hashSpans(heads)
	differentSpans(heads)
	Generate()
}

// locate returns the address and length of string i, or jumps to done if it ends within a block of size.
func locate(data, size, spans, i reg.Register) (at, length reg.GPVirtual) {
	at, length = GP64(), GP64()
	MOVL(Mem{Base: spans, Index: i, Scale: 8}, at.As32())
	MOVL(Mem{Base: spans, Index: i, Scale: 8, Disp: 4}, length.As32())
	CMPQ(length, size)
	JG(LabelRef("done"))
	SUBQ(at, length)
	ADDQ(data, at)
	return at, length
}

// lastEnd loads a length of data, less one block.
func lastEnd(name string) reg.Register {
	size := Load(Param(name), GP64())
	SUBQ(U8(64), size)
	return size
}

// blockMask returns the address of the mask of the next block, when left bytes remain.
func blockMask(table, left, zero reg.Register) Mem {
	spare := GP64()
	MOVL(U32(64), spare.As32())
	SUBQ(left, spare)
	CMOVQLT(zero, spare)
	return Mem{Base: table, Index: spare, Scale: 1}
}

func hashSpans(heads Mem) {
	TEXT("hashSpansAVX2", NOSPLIT, "func(hashes *uint32, data *byte, size int, spans *uint32, n int, keys *[18]uint32) int")
	Pragma("noescape")
	hashes, data, size := Load(Param("hashes"), GP64()), Load(Param("data"), GP64()), lastEnd("size")
	spans, n, keys := Load(Param("spans"), GP64()), Load(Param("n"), GP64()), Load(Param("keys"), GP64())
	table, zero, i, odd := GP64(), GP64(), GP64(), GP64()
	LEAQ(heads, table)
	XORL(zero.As32(), zero.As32())
	XORL(i.As32(), i.As32())
	MOVQ(Mem{Base: keys, Disp: 64}, odd)
	step := YMM()
	VPBROADCASTD(Mem{Base: keys, Disp: 64}, step)

	Label("string")
	at, left := locate(data, size, spans, i)
	hash, sum, key := GP64(), YMM(), [2]reg.VecVirtual{YMM(), YMM()}
	MOVQ(left, hash)
	VPXOR(sum, sum, sum)
	for half := range key {
		VMOVDQU(Mem{Base: keys, Disp: 32 * half}, key[half])
	}
	Label("block")
	mask := blockMask(table, left, zero)
	for half := range key {
		low, high := YMM(), YMM()
		VMOVDQU(Mem{Base: at, Disp: 32 * half}, low)
		VPAND(mask.Offset(32*half), low, low)
		VPADDD(key[half], low, low)
		VPSRLQ(U8(32), low, high)
		VPMULUDQ(low, high, low)
		VPADDQ(low, sum, sum)
	}
	SUBQ(U8(64), left)
	JLE(LabelRef("fold"))
	ADDQ(U8(64), at)
	for half := range key {
		VPMULLD(step, key[half], key[half])
	}
	JMP(LabelRef("block"))

	Label("fold")
	other, word := XMM(), GP64()
	VEXTRACTI128(U8(1), sum, other)
	VPADDQ(other, sum.AsX(), sum.AsX())
	VPUNPCKHQDQ(sum.AsX(), sum.AsX(), other)
	VPADDQ(other, sum.AsX(), sum.AsX())
	VMOVQ(sum.AsX(), word)
	ADDQ(word, hash)
	MOVQ(hash, word)
	SHRQ(U8(32), word)
	XORQ(word, hash)
	IMULQ(odd, hash)
	SHRQ(U8(32), hash)
	MOVL(hash.As32(), Mem{Base: hashes, Index: i, Scale: 4})
	INCQ(i)
	CMPQ(i, n)
	JB(LabelRef("string"))
	Label("done")
	Store(i, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func differentSpans(heads Mem) {
	TEXT("differentSpansAVX2", NOSPLIT, "func(differ *bool, a *byte, aSize int, aSpans *uint32, b *byte, bSize int, bSpans *uint32, n int) int")
	Pragma("noescape")
	a, aSize, aSpans := Load(Param("a"), GP64()), lastEnd("aSize"), Load(Param("aSpans"), GP64())
	b, bSize, bSpans := Load(Param("b"), GP64()), lastEnd("bSize"), Load(Param("bSpans"), GP64())
	table, i := GP64(), GP64()
	LEAQ(heads, table)

	// The strings of b lie far apart. Asked for all at once, they arrive while the first are compared.
	XORL(i.As32(), i.As32())
	Label("fetch")
	for _, edge := range []int{0, 4} {
		at := GP64()
		MOVL(Mem{Base: bSpans, Index: i, Scale: 8, Disp: edge}, at.As32())
		PREFETCHT0(Mem{Base: b, Index: at, Scale: 1})
	}
	INCQ(i)
	CMPQ(i, Load(Param("n"), GP64()))
	JB(LabelRef("fetch"))
	XORL(i.As32(), i.As32())

	Label("string")
	aAt, left := locate(a, aSize, aSpans, i)
	bAt, other := locate(b, bSize, bSpans, i)
	// Lengths that differ count as a difference of bytes, and the shorter is read.
	differences := YMM()
	SUBQ(left, other)
	VMOVQ(other, differences.AsX())
	LEAQ(Mem{Base: left, Index: other, Scale: 1}, other)
	CMOVQLT(other, left)
	XORL(other.As32(), other.As32())
	Label("block")
	mask := blockMask(table, left, other)
	for half := range 2 {
		bytes := YMM()
		VMOVDQU(Mem{Base: aAt, Disp: 32 * half}, bytes)
		VPXOR(Mem{Base: bAt, Disp: 32 * half}, bytes, bytes)
		VPAND(mask.Offset(32*half), bytes, bytes)
		VPOR(bytes, differences, differences)
	}
	ADDQ(U8(64), aAt)
	ADDQ(U8(64), bAt)
	SUBQ(U8(64), left)
	JG(LabelRef("block"))
	VPTEST(differences, differences)
	SETNE(Mem{Base: Load(Param("differ"), GP64()), Index: i, Scale: 1})
	INCQ(i)
	CMPQ(i, Load(Param("n"), GP64()))
	JB(LabelRef("string"))
	Label("done")
	Store(i, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
