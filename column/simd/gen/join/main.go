// Command join generates the kernel that copies scattered strings end to end.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

const (
	step    = 64   // Copied at once, whatever is left of a string, to spare a jump on its length.
	longest = 1024 // A longer string is left to the caller.
	ahead   = 32   // How many strings ahead to fetch, which hides the time that memory takes.
)

func main() {
	ConstraintExpr("!purego")
	emit.Func("joinAVX2", "func(to, from []byte, spans []uint64, start int) (done, end int)")
	to, from, spans, at := emit.Base("to"), emit.Base("from"), emit.Base("spans"), emit.Word("start")
	toLimit, fromLimit, count, i := emit.Len("to"), emit.Len("from"), emit.Len("spans"), GP64()
	SUBQ(U8(step), toLimit)
	SUBQ(U8(step), fromLimit)
	XORL(i.As32(), i.As32())

	Label("next")
	CMPQ(i, count)
	JGE(LabelRef("done"))
	start, end, length := GP64(), GP64(), GP64()
	LEAQ(emit.At(i, ahead), length)
	CMPQ(length, count)
	CMOVQGE(i, length)
	for half := range 2 {
		MOVL(Mem{Base: spans, Index: length, Scale: 8, Disp: 4 * half}, start.As32())
		PREFETCHT0(Mem{Base: from, Index: start, Scale: 1})
	}
	span := Mem{Base: spans, Index: i, Scale: 8}
	MOVL(span, start.As32())
	MOVL(span.Offset(4), end.As32())
	MOVQ(end, length)
	SUBQ(start, length)
	CMPQ(length, U32(longest))
	JA(LabelRef("done"))
	CMPQ(end, fromLimit)
	JG(LabelRef("done"))
	ADDQ(at, length)
	CMPQ(length, toLimit)
	JG(LabelRef("done"))
	MOVL(at.As32(), span)
	MOVL(length.As32(), span.Offset(4))

	Label("copy")
	for offset := 0; offset < step; offset += 32 {
		text := emit.AVX2.Load(Mem{Base: from, Index: start, Scale: 1, Disp: offset})
		VMOVUPS(text, Mem{Base: to, Index: at, Scale: 1, Disp: offset})
	}
	emit.Advance(start, step)
	emit.Advance(at, step)
	CMPQ(start, end)
	JL(LabelRef("copy"))
	MOVQ(length, at)
	INCQ(i)
	JMP(LabelRef("next"))

	Label("done")
	Store(i, Return("done"))
	Store(at, Return("end"))
	emit.Return()
	Generate()
}
