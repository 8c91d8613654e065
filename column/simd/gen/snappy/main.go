// Command snappy generates the kernel that decompresses Snappy.
//
// Literals and copies of a few bytes follow one another in no order that a processor can
// predict. So the loop treats both as one move, and jumps only for the rare kinds.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

// The layout of snappyTables.
const (
	lengthAt, highAt, maskAt, leastAt = 0, 2, 4, 6
	patternsAt                        = 256 * 8
)

type kernel struct {
	// These point into src and dst.
	in, stop, out, first, last GPVirtual
	tables                     GPVirtual
	// These describe one element.
	tag, length, offset, from GPVirtual
}

func main() {
	ConstraintExpr("!purego")
	emit.Func("unsnapAVX2", "func(dst, src []byte, start, stop int, tables *byte) (read, end int)")
	k := kernel{
		in: emit.Base("src"), stop: emit.Word("stop"), out: emit.Word("start"), first: emit.Base("dst"), last: emit.Len("dst"),
		tables: emit.Word("tables"), tag: GP64(), length: GP64(), offset: GP64(), from: GP64(),
	}
	ADDQ(k.in, k.stop)
	ADDQ(k.first, k.out)
	ADDQ(k.first, k.last)
	k.common()
	k.rare()

	Label("failed")
	MOVQ(I32(-1), k.in)
	JMP(LabelRef("return"))
	Label("done")
	SUBQ(emit.Base("src"), k.in)
	Label("return")
	SUBQ(k.first, k.out)
	Store(k.in, Return("read"))
	Store(k.out, Return("end"))
	emit.Return()
	Generate()
}

func (k kernel) field(at int) GPVirtual {
	x := GP64()
	MOVWLZX(Mem{Base: k.tables, Index: k.tag, Scale: 8, Disp: at}, x.As32())
	return x
}

func (k kernel) common() {
	Label("next")
	CMPQ(k.out, k.last)
	JA(LabelRef("failed"))
	CMPQ(k.in, k.stop)
	JAE(LabelRef("done"))
	MOVBLZX(emit.At(k.in, 0), k.tag.As32())
	MOVL(emit.At(k.in, 1), k.offset.As32())
	ANDQ(k.field(maskAt), k.offset)
	ORQ(k.field(highAt), k.offset)
	MOVQ(k.field(lengthAt), k.length)
	MOVQ(k.out, k.from)
	SUBQ(k.offset, k.from)
	CMPQ(k.offset, k.field(leastAt))
	JB(LabelRef("rare"))
	CMPQ(k.from, k.first)
	JB(LabelRef("failed"))

	// The next tag's place is worked out and not looked up, since everything waits for it.
	kind, afterLiteral, literal := GP64(), GP64(), GP64()
	MOVL(k.tag.As32(), afterLiteral.As32())
	SHRL(U8(2), afterLiteral.As32())
	LEAQ(emit.At(k.in, 1), literal)
	ADDQ(U8(2), k.in)
	ADDQ(k.in, afterLiteral)
	MOVL(k.tag.As32(), kind.As32())
	ANDL(U8(3), kind.As32())
	LEAQ(Mem{Base: literal, Index: kind, Scale: 1}, k.in)
	CMOVQEQ(afterLiteral, k.in)
	CMOVQEQ(literal, k.from)

	Label("move")
	k.move(0)
	CMPQ(k.length, U8(32))
	JBE(LabelRef("moved"))
	k.move(32)
	Label("moved")
	ADDQ(k.length, k.out)
	JMP(LabelRef("next"))
}

func (k kernel) move(at int) {
	VMOVUPS(emit.AVX2.Load(emit.At(k.from, at)), emit.At(k.out, at))
}

func (k kernel) rare() {
	Label("rare")
	kind := GP64()
	MOVL(k.tag.As32(), kind.As32())
	ANDL(U8(3), kind.As32())
	JZ(LabelRef("literal"))
	CMPL(kind.As32(), U8(3))
	JNE(LabelRef("copy"))
	MOVL(emit.At(k.in, 1), k.offset.As32())
	INCQ(kind)

	Label("copy")
	LEAQ(Mem{Base: k.in, Index: kind, Scale: 1, Disp: 1}, k.in)
	MOVQ(k.out, k.from)
	SUBQ(k.first, k.from)
	DECQ(k.offset) // An offset of 0 wraps.
	CMPQ(k.offset, k.from)
	JAE(LabelRef("failed"))
	LEAQ(emit.At(k.out, -1), k.from)
	SUBQ(k.offset, k.from)
	CMPQ(k.offset, U8(31))
	JAE(LabelRef("move"))
	CMPQ(k.offset, U8(16))
	JB(LabelRef("pattern"))
	for at := 0; at < 64; at += 16 {
		x := XMM()
		VMOVUPS(emit.At(k.from, at), x)
		VMOVUPS(x, emit.At(k.out, at))
	}
	JMP(LabelRef("moved"))

	Label("pattern")
	period, x := YMM(), YMM()
	VBROADCASTI128(emit.At(k.from, 0), period)
	SHLQ(U8(6), k.offset)
	for at := 0; at < 64; at += 32 {
		VPSHUFB(Mem{Base: k.tables, Index: k.offset, Scale: 1, Disp: patternsAt + at}, period, x)
		VMOVUPS(x, emit.At(k.out, at))
	}
	JMP(LabelRef("moved"))

	k.longLiteral()
}

// longLiteral copies a literal whose length follows its tag, in as many bytes as the table's length says.
func (k kernel) longLiteral() {
	const step = 32
	Label("literal")
	LEAQ(Mem{Base: k.in, Index: k.length, Scale: 1, Disp: 1}, k.from)
	SHLQ(U8(3), k.length)
	MOVL(emit.At(k.in, 1), k.offset.As32())
	BZHIQ(k.length, k.offset, k.length)
	INCQ(k.length)
	to, end := GP64(), emit.Base("src")
	MOVQ(k.out, to)
	ADDQ(k.length, k.out)
	LEAQ(Mem{Base: k.from, Index: k.length, Scale: 1}, k.in)
	CMPQ(k.out, k.last)
	JA(LabelRef("failed"))
	ADDQ(emit.Len("src"), end)
	CMPQ(k.in, end)
	JA(LabelRef("failed"))
	CMPQ(k.length, U8(step))
	JB(LabelRef("failed")) // No writer spells a short length so, and the library reads it.

	// The last step overlaps the one before, since src may end with the literal.
	SUBQ(U8(step), k.length)
	Label("step")
	VMOVUPS(emit.AVX2.Load(emit.At(k.from, 0)), emit.At(to, 0))
	emit.Advance(k.from, step)
	emit.Advance(to, step)
	SUBQ(U8(step), k.length)
	JGE(LabelRef("step"))
	VMOVUPS(emit.AVX2.Load(emit.At(k.in, -step)), emit.At(k.out, -step))
	JMP(LabelRef("next"))
}
