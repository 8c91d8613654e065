// Command fsst generates the kernel that turns text into symbol codes.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

// These mirror fsst.go.
const (
	lanes      = 6
	frameBytes = 512
	frameRoom  = 2*frameBytes + 8
	slotBits   = 10
	hashFactor = 0x9e3779 << 8

	bytesAt, masksAt, longAt, shortAt = 0, 8 << slotBits, 16 << slotBits, 20 << slotBits
)

// Finding a symbol is a chain of dependent loads, so the kernel takes one step in each of several
// frames in turn. A frame's state is its place in the text, and from bit 16 its place in the output.
func main() {
	ConstraintExpr("!purego")
	emit.Func("encodeFramesBMI2", "func(dst *[6][1032]byte, sizes *[6]uint64, text []byte, finder *[1024]uint64)")
	dst, text, finder := emit.Word("dst"), emit.Base("text"), emit.Word("finder")
	var states [lanes]GPVirtual
	for i := range states {
		states[i] = GP64()
		XORL(states[i].As32(), states[i].As32())
	}
	Label("loop")
	for i, state := range states {
		word, step, slot, out := GP64(), GP64(), GP64(), GP64()
		MOVWLZX(state.As16(), word.As32())
		MOVQ(Mem{Base: text, Index: word, Scale: 1, Disp: i * frameBytes}, word)
		MOVWLZX(word.As16(), step.As32())
		MOVL(Mem{Base: finder, Index: step, Scale: 4, Disp: shortAt}, step.As32())
		IMUL3L(U32(hashFactor), word.As32(), slot.As32())
		SHRL(U8(32-slotBits), slot.As32())
		MOVL(state.As32(), out.As32())
		SHRL(U8(16), out.As32())
		MOVB(word.As8(), Mem{Base: dst, Index: out, Scale: 1, Disp: i*frameRoom + 1}) // In case of an escape.
		XORQ(Mem{Base: finder, Index: slot, Scale: 8, Disp: bytesAt}, word)
		TESTQ(word, Mem{Base: finder, Index: slot, Scale: 8, Disp: masksAt})
		CMOVLEQ(Mem{Base: finder, Index: slot, Scale: 4, Disp: longAt}, step.As32())
		MOVB(step.As8(), Mem{Base: dst, Index: out, Scale: 1, Disp: i * frameRoom})
		SHRL(U8(8), step.As32())
		ADDL(state.As32(), step.As32())
		TESTL(U32(frameBytes), state.As32()) // A finished frame stands still.
		CMOVLEQ(step.As32(), state.As32())
	}
	all := GP64()
	MOVL(U32(frameBytes), all.As32())
	for _, state := range states {
		ANDL(state.As32(), all.As32())
	}
	JZ(LabelRef("loop"))
	sizes := emit.Word("sizes")
	for i, state := range states {
		SHRL(U8(16), state.As32())
		MOVQ(state, emit.At(sizes, 8*i))
	}
	RET()
	Generate()
}
