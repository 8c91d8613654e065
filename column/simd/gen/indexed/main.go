// Command indexed generates the kernels that read or update a table at listed places.
//
// They use no vector instruction. Their gain is in loading several places before
// the first store: a processor that will not let a load pass a store of unknown
// address otherwise waits out the latency of every place in turn.
package main

import (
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
	emit.Func(name+"Unrolled", "func(table []"+element+", places []uint32, values []"+element+")")
	table, places, values := emit.Base("table"), emit.Base("places"), emit.Base("values")
	emit.Loop(emit.Len("places"), step, func() {
		var loaded [step]GPVirtual
		for i := range loaded {
			loaded[i] = GP64()
			MOVL(emit.At(places, 4*i), loaded[i].As32())
		}
		for i, place := range loaded {
			body(Mem{Base: table, Index: place, Scale: uint8(size)}, emit.At(values, size*i))
		}
		emit.Advance(places, 4*step)
		emit.Advance(values, size*step)
	})
	RET()
}

func claimSlots() {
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

	emit.Func("claimSlotsUnrolled", "func(slots, places []uint32, fresh []bool, next uint64)")
	slots, places, fresh, next := emit.Base("slots"), emit.Base("places"), emit.Base("fresh"), emit.Word("next")
	emit.Loop(emit.Len("places"), 2*step, func() {
		var loaded [2 * step]GPVirtual
		for i := range loaded {
			loaded[i] = GP64()
			MOVL(emit.At(places, 4*i), loaded[i].As32())
		}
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
		emit.Advance(places, 8*step)
		emit.Advance(fresh, 2*step)
	})
	RET()
}

func differ() {
	emit.Func("differUnrolled", "func(dst []uint64, table []uint64, places []uint32, values []uint64)")
	dst, table, places, values := emit.Base("dst"), emit.Base("table"), emit.Base("places"), emit.Base("values")
	emit.Loop(emit.Len("places"), step, func() {
		bits := GP32()
		XORL(bits, bits)
		for i := step - 1; i >= 0; i-- {
			x := GP64()
			MOVL(emit.At(places, 4*i), x.As32())
			MOVQ(Mem{Base: table, Index: x, Scale: 8}, x)
			XORQ(emit.At(values, 8*i), x)
			NEGQ(x)
			ADCL(bits, bits)
		}
		MOVB(bits.As8(), emit.At(dst, 0))
		emit.Advance(dst, 1)
		emit.Advance(places, 4*step)
		emit.Advance(values, 8*step)
	})
	RET()
}
