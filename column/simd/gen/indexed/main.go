// Command indexed generates the kernels that read or update a table at listed places.
//
// They use no vector instruction. Their gain is in loading several places before
// the first store: a processor that will not let a load pass a store of unknown
// address otherwise waits out the latency of every place in turn.
package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

const step = 8

func main() {
	ConstraintExpr("!purego")
	placed("pick32", "uint32", 4, func(entry, value Mem) { move(MOVL, GP32(), entry, value) })
	placed("pick64", "int64", 8, func(entry, value Mem) { move(MOVQ, GP64(), entry, value) })
	placed("addIntsAt", "int64", 8, func(entry, value Mem) {
		x := GP64()
		MOVQ(value, x)
		ADDQ(x, entry)
	})
	placed("addFloatsAt", "float64", 8, func(entry, value Mem) {
		x := XMM()
		VMOVSD(entry, x)
		VADDSD(value, x, x)
		VMOVSD(x, entry)
	})
	placed("countAt", "int64", 8, func(entry, _ Mem) { INCQ(entry) })
	placed("rankAt", "uint32", 4, func(entry, value Mem) {
		x := GP32()
		move(MOVL, x, entry, value)
		INCL(x)
		MOVL(x, entry)
	})
	placed("putAt", "uint32", 4, func(entry, value Mem) { move(MOVL, GP32(), value, entry) })
	homes()
	claimSlots()
	differ()
	Generate()
}

func move(instruction func(from, to Op), through Register, from, to Mem) {
	instruction(from, through)
	instruction(through, to)
}

// placed generates a loop that calls body with table[places[i]] and values[i].
func placed(name, element string, size int, body func(entry, value Mem)) {
	emit.Func(name+"Unrolled", "func(table []"+element+", places []uint32, values []"+element+") (left int)")
	table, values := emit.Base("table"), emit.Base("values")
	eachStep(func(_ Register, loaded []GPVirtual) {
		for i, place := range loaded {
			body(Mem{Base: table, Index: place, Scale: uint8(size)}, emit.At(values, size*i))
		}
		emit.Advance(values, size*step)
	})
}

// eachStep generates the rest of a kernel, which loads its places a step at a time.
// It stops at a step that is incomplete or leaves the table, and returns how many places are left.
func eachStep(body func(places Register, loaded []GPVirtual)) {
	places, left := emit.Base("places"), emit.Len("places")
	size, _ := Param("table").Len().Resolve() // It stays in memory, for want of a register.
	emit.Loop(left, step, func() {
		loaded := make([]GPVirtual, step)
		for i := range loaded {
			loaded[i] = GP64()
			MOVL(emit.At(places, 4*i), loaded[i].As32())
			CMPQ(loaded[i], size.Addr)
			JAE(LabelRef("done"))
		}
		body(places, loaded)
		emit.Advance(places, 4*step)
	})
	emit.Advance(left, step)
	Store(left, ReturnIndex(0))
	RET()
}

func homes() {
	const step = 4
	emit.Func("homesBMI2", "func(homes []uint32, words []uint64, seed, factor, shift uint64)")
	homes, words, seed, shift := emit.Base("homes"), emit.Base("words"), emit.Word("seed"), emit.Word("shift")
	Load(Param("factor"), RDX)
	emit.Loop(emit.Len("words"), step, func() {
		for i := range step {
			low, high := GP64(), GP64()
			MOVQ(emit.At(words, 8*i), low)
			XORQ(seed, low)
			MULXQ(low, low, high)
			XORQ(high, low)
			SHRXQ(shift, low, low)
			MOVL(low.As32(), emit.At(homes, 4*i))
		}
		emit.Advance(words, 8*step)
		emit.Advance(homes, 4*step)
	})
	RET()
}

func claimSlots() {
	emit.Func("claimSlotsUnrolled", "func(table, places []uint32, fresh []bool, next uint64) (left int)")
	slots, fresh, next := emit.Base("table"), emit.Base("fresh"), emit.Word("next")
	eachStep(func(places Register, loaded []GPVirtual) {
		for i, place := range loaded {
			slot, x := Mem{Base: slots, Index: place, Scale: 4}, GP32()
			MOVL(slot, x)
			CMPL(x, U8(1))
			CMOVLCS(next.As32(), x)
			SETCS(emit.At(fresh, i))
			ADCL(U8(0), next.As32())
			MOVL(x, slot)
			DECL(x)
			MOVL(x, emit.At(places, 4*i))
		}
		emit.Advance(fresh, step)
	})
}

func differ() {
	emit.Func("differUnrolled", "func(dst []uint64, table []uint64, places []uint32, values []uint64) (left int)")
	dst, table, values := emit.Base("dst"), emit.Base("table"), emit.Base("values")
	eachStep(func(_ Register, loaded []GPVirtual) {
		bits := GP32()
		XORL(bits, bits)
		for i, x := range slices.Backward(loaded) {
			MOVQ(Mem{Base: table, Index: x, Scale: 8}, x)
			XORQ(emit.At(values, 8*i), x)
			NEGQ(x)
			ADCL(bits, bits)
		}
		MOVB(bits.As8(), emit.At(dst, 0))
		emit.Advance(dst, 1)
		emit.Advance(values, 8*step)
	})
}
