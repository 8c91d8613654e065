// Package emit holds the idioms that the generators share.
package emit

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Width is the size of a vector register in bytes, and so names an instruction set.
type Width int

// The instruction sets.
const (
	AVX2   Width = 32
	AVX512 Width = 64
)

func (w Width) String() string {
	if w == AVX512 {
		return "AVX512"
	}
	return "AVX2"
}

// Register returns a fresh vector register.
func (w Width) Register() reg.VecVirtual {
	if w == AVX512 {
		return build.ZMM()
	}
	return build.YMM()
}

// Load returns a register holding the vector at from.
func (w Width) Load(from operand.Mem) reg.VecVirtual {
	v := w.Register()
	build.VMOVUPS(from, v)
	return v
}

// Broadcast returns a register with x in every lane of the given size in bytes.
func (w Width) Broadcast(x reg.Register, lane int) reg.VecVirtual {
	v := w.Register()
	build.VMOVQ(x, v.AsX())
	if lane == 4 {
		build.VPBROADCASTD(v.AsX(), v)
	} else {
		build.VPBROADCASTQ(v.AsX(), v)
	}
	return v
}

// Constant is Broadcast for a constant.
func (w Width) Constant(x uint64, lane int) reg.VecVirtual {
	r := build.GP64()
	build.MOVQ(operand.U64(x), r)
	return w.Broadcast(r, lane)
}

// Func starts a function that keeps none of its pointers.
func Func(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

// Word loads a 64-bit parameter.
func Word(name string) reg.GPVirtual {
	r := build.GP64()
	build.Load(build.Param(name), r)
	return r
}

// Base loads the address of a slice parameter.
func Base(name string) reg.GPVirtual {
	r := build.GP64()
	build.Load(build.Param(name).Base(), r)
	return r
}

// Len loads the length of a slice parameter.
func Len(name string) reg.GPVirtual {
	r := build.GP64()
	build.Load(build.Param(name).Len(), r)
	return r
}

// At is the memory at a displacement from a register.
func At(base reg.Register, displacement int) operand.Mem {
	return operand.Mem{Base: base, Disp: displacement}
}

// Advance adds a constant to a register.
func Advance(r reg.Register, by int) { build.ADDQ(operand.U32(by), r) }

// Loop runs body once for each whole step in count, which it uses up. The body may jump to "done".
func Loop(count reg.Register, step int, body func()) {
	build.SUBQ(operand.U32(step), count)
	build.JL(operand.LabelRef("done"))
	build.Label("loop")
	body()
	build.SUBQ(operand.U32(step), count)
	build.JGE(operand.LabelRef("loop"))
	build.Label("done")
}

// Return ends a function that used vector registers.
func Return() {
	build.VZEROUPPER()
	build.RET()
}
