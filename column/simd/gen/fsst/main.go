// Command fsst generates the kernels that turn text into symbol codes and back.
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

func main() {
	ConstraintExpr("!purego")
	encode()
	decode()
	Generate()
}

// Finding a symbol is a chain of dependent loads, so the kernel takes one step in each of several
// frames in turn. A frame's state is its place in the text, and from bit 16 its place in the output.
func encode() {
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
}

// decode takes 64 codes at a step. It looks up each of the symbols' eight bytes in a table of its own, interleaves
// the results into whole symbols, and squeezes out their padding. It stops at escapes that are not simple.
func decode() {
	const lengthsAt, zmm = 8 * 256, emit.AVX512
	emit.Func("decodeFrameAVX512", "func(dst *byte, codes []byte, want int, planes *[9][256]byte) (n, used int)")
	dst, codes, count, want, planes := emit.Word("dst"), emit.Base("codes"), emit.Len("codes"), emit.Word("want"), emit.Word("planes")
	n, used := GP64(), GP64()
	XORL(n.As32(), n.As32())
	XORL(used.As32(), used.As32())
	// Interleaving works within 16 bytes, so the codes start in the order that it undoes.
	order := constant("fsstOrder", func(i int) byte { return byte(i%16/2*8 + i/16*2 + i%2) })
	lengthBits := constant("fsstLengthBits", func(i int) byte { return 1<<min(i%16, 8) - 1 })
	escape, one := zmm.Constant(1<<64-1, 8), zmm.Constant(0x0101010101010101, 8)

	Label("loop")
	left, valid, escapes, literals := GP64(), GP64(), GP64(), GP64()
	MOVQ(count, left)
	SUBQ(used, left)
	JLE(LabelRef("done"))
	CMPQ(n, want)
	JGE(LabelRef("done"))
	MOVQ(U32(64), valid)
	CMPQ(left, valid)
	CMOVQGT(valid, left)
	MOVQ(I32(-1), valid)
	BZHIQ(left, valid, valid)
	isValid, isEscape, isLiteral, natural, shuffled := K(), K(), K(), ZMM(), ZMM()
	KMOVQ(valid, isValid)
	VMOVDQU8_Z(Mem{Base: codes, Index: used, Scale: 1}, isValid, natural)
	VPCMPEQB(escape, natural, isEscape)
	KMOVQ(isEscape, escapes)
	MOVQ(escapes, literals)
	ADDQ(literals, literals)
	JC(LabelRef("done"))
	TESTQ(escapes, literals)
	JNZ(LabelRef("done"))
	KMOVQ(literals, isLiteral)

	lookUp := lookUpper(natural, planes)
	lengths, first := lookUp(lengthsAt), lookUp(0)
	VMOVDQU8(one, isLiteral, lengths)
	VPSHUFB_Z(lengths, lengthBits, isValid, lengths)
	VMOVDQU8(natural, isLiteral, first)
	VPERMB(first, order, first)
	VPERMB(natural, order, shuffled)
	parts, lookUp := []VecVirtual{first}, lookUpper(shuffled, planes)
	for plane := 1; plane < 8; plane++ {
		parts = append(parts, lookUp(256*plane))
	}
	for i, symbols := range interleave(parts) {
		bits, keep, moved := GP64(), K(), ZMM()
		VALIGNQ(U8(i), lengths, lengths, moved) // A load here would wait for the address of the store before.
		VMOVQ(moved.AsX(), bits)
		KMOVQ(bits, keep)
		VPCOMPRESSB(symbols, keep, symbols)
		VMOVDQU8(symbols, Mem{Base: dst, Index: n, Scale: 1})
		POPCNTQ(bits, bits)
		ADDQ(bits, n)
	}
	ADDQ(left, used)
	JMP(LabelRef("loop"))

	Label("done")
	Store(n, Return("n"))
	Store(used, Return("used"))
	emit.Return()
}

// constant returns a register of the given bytes.
func constant(name string, value func(i int) byte) VecVirtual {
	data := GLOBL(name, RODATA|NOPTR)
	for i := 0; i < 64; i += 8 {
		var word uint64
		for b := range 8 {
			word |= uint64(value(i+b)) << (8 * b)
		}
		DATA(i, U64(word))
	}
	return emit.AVX512.Load(data)
}

// lookUpper returns a function that looks each code up in the 256 bytes at an offset from tables.
func lookUpper(codes VecVirtual, tables Register) func(offset int) VecVirtual {
	odd, high, both, doubled := K(), K(), K(), ZMM()
	VPADDB(codes, codes, doubled)
	VPMOVB2M(doubled, odd)
	VPMOVB2M(codes, high)
	KANDQ(odd, high, both)
	return func(offset int) VecVirtual {
		found := ZMM()
		VPERMB(emit.At(tables, offset), codes, found)
		for i, quarter := range []Op{odd, high, both} {
			VPERMB(emit.At(tables, offset+64*(i+1)), codes, quarter, found)
		}
		return found
	}
}

// interleave turns registers of each byte of the symbols into registers of whole symbols.
func interleave(parts []VecVirtual) []VecVirtual {
	if len(parts) == 1 {
		return parts
	}
	unpack := map[int][2]func(...Op){8: {VPUNPCKLBW, VPUNPCKHBW}, 4: {VPUNPCKLWD, VPUNPCKHWD}, 2: {VPUNPCKLDQ, VPUNPCKHDQ}}
	var whole []VecVirtual
	for _, half := range unpack[len(parts)] {
		var joined []VecVirtual
		for i := 0; i < len(parts); i += 2 {
			joined = append(joined, ZMM())
			half(parts[i+1], parts[i], joined[i/2])
		}
		whole = append(whole, interleave(joined)...)
	}
	return whole
}
