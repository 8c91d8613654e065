// Command spread generates the kernels that place values where a mask says.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/doric-db/doric/column/simd/gen/emit"
)

func main() {
	ConstraintExpr("!purego")
	for _, runs := range []bool{false, true} {
		spread(emit.AVX2, 4, runs)
		spread(emit.AVX2, 8, runs)
		spread(emit.AVX512, 8, runs)
	}
	maskRows()
	compressRows()
	deposit()
	countUp()
	prefetch()
	prefetchPacked()
	Generate()
}

// spread generates Scatter, or Repeat if runs is set. For each register's worth
// of mask bits, the table says which of the next source values each lane takes.
func spread(w emit.Width, lane int, runs bool) {
	name, element := "scatter", map[int]string{4: "uint32", 8: "int64"}[lane]
	if runs {
		name = "repeat"
	}
	emit.Func(fmt.Sprint(name, 8*lane, w.String()), "func(dst, src []"+element+", mask []uint64, table *[256][8]int8)")
	dst, src, mask, table := emit.Base("dst"), emit.Base("src"), emit.Base("mask"), emit.Word("table")
	lanes := int(w) / lane
	emit.Loop(emit.Len("mask"), 1, func() {
		word := GP64()
		MOVQ(emit.At(mask, 0), word)
		for first := 0; first < 64; first += lanes {
			part, order, x, out := GP64(), w.Register(), w.Register(), emit.At(dst, first*lane)
			MOVBLZX(word.As8(), part.As32())
			if lanes == 4 {
				ANDL(U8(15), part.As32())
			}
			SHRQ(U8(lanes), word)
			from := emit.At(src, 0)
			if runs { // Unless a run starts in the first lane, the one before goes on.
				starts := GP64()
				MOVL(part.As32(), starts.As32())
				ANDL(U8(1), starts.As32())
				from = Mem{Base: src, Index: starts, Scale: uint8(lane), Disp: -lane}
			}
			entry := Mem{Base: table, Index: part, Scale: 8}
			if w == emit.AVX512 {
				VPMOVSXBQ(entry, order)
				VPERMQ(from, order, x)
			} else {
				VPMOVSXBD(entry, order)
				VPERMD(from, order, x)
			}
			switch {
			case runs:
			case w == emit.AVX512:
				keep := K()
				VPMOVQ2M(order, keep)
				VMOVDQU64(out, keep, x)
			default:
				VBLENDVPS(order, out, x, x)
			}
			VMOVUPS(x, out)
			POPCNTL(part.As32(), part.As32())
			LEAQ(Mem{Base: src, Index: part, Scale: uint8(lane)}, src)
		}
		emit.Advance(dst, 64*lane)
		emit.Advance(mask, 8)
	})
	emit.Return()
}

// maskRows stores eight row numbers for each byte of the mask, and keeps as many as it has bits.
func maskRows() {
	emit.Func("maskRowsAVX2", "func(dst []uint32, mask []uint64, table *[256][8]uint8)")
	dst, mask, table := emit.Base("dst"), emit.Base("mask"), emit.Word("table")
	first, eight := emit.AVX2.Constant(0, 4), emit.AVX2.Constant(8, 4)
	emit.Loop(emit.Len("mask"), 1, func() {
		word := GP64()
		MOVQ(emit.At(mask, 0), word)
		for range 8 {
			part, rows := GP64(), YMM()
			MOVBLZX(word.As8(), part.As32())
			SHRQ(U8(8), word)
			VPMOVZXBD(Mem{Base: table, Index: part, Scale: 8}, rows)
			VPADDD(first, rows, rows)
			VMOVDQU(rows, emit.At(dst, 0))
			VPADDD(eight, first, first)
			POPCNTL(part.As32(), part.As32())
			LEAQ(Mem{Base: dst, Index: part, Scale: 4}, dst)
		}
		emit.Advance(mask, 8)
	})
	emit.Return()
}

// compressRows finds the rows of a whole word at once, and stores them 16 at a time: most often just once.
func compressRows() {
	emit.Func("maskRowsAVX512", "func(dst []uint32, mask []uint64, places *[64]uint8)")
	dst, mask, places := emit.Base("dst"), emit.Base("mask"), emit.AVX512.Load(emit.At(emit.Word("places"), 0))
	first, sixtyFour := emit.AVX512.Constant(0, 4), emit.AVX512.Constant(64, 4)
	emit.Loop(emit.Len("mask"), 1, func() {
		count, set, found, to := GP64(), K(), ZMM(), GP64()
		MOVQ(emit.At(mask, 0), count)
		KMOVQ(count, set)
		POPCNTQ(count, count)
		VMOVUPS(places, found)
		VPCOMPRESSB(places, set, found)
		MOVQ(dst, to)
		LEAQ(Mem{Base: dst, Index: count, Scale: 4}, dst)
		Label("store")
		rows := ZMM()
		VPMOVZXBD(found.AsX(), rows)
		VPADDD(first, rows, rows)
		VMOVUPS(rows, emit.At(to, 0))
		VALIGND(U8(4), found, found, found)
		emit.Advance(to, 64)
		CMPQ(to, dst)
		JB(LabelRef("store"))
		VPADDD(sixtyFour, first, first)
		emit.Advance(mask, 8)
	})
	emit.Return()
}

func deposit() {
	emit.Func("depositBMI2", "func(dst, src, mask []uint64)")
	dst, src, mask := emit.Base("dst"), emit.Base("src"), emit.Base("mask")
	XORL(ECX, ECX) // The bits used so far.
	emit.Loop(emit.Len("mask"), 1, func() {
		at, low, high, word := GP64(), GP64(), GP64(), GP64()
		MOVQ(RCX, at)
		SHRQ(U8(6), at)
		MOVQ(Mem{Base: src, Index: at, Scale: 8}, low)
		MOVQ(Mem{Base: src, Index: at, Scale: 8, Disp: 8}, high)
		SHRQ(CL, high, low)
		MOVQ(emit.At(mask, 0), word)
		PDEPQ(word, low, low)
		MOVQ(low, emit.At(dst, 0))
		POPCNTQ(word, word)
		ADDQ(word, RCX)
		emit.Advance(dst, 8)
		emit.Advance(mask, 8)
	})
	RET()
}

// countUp looks up, for each byte of the mask, which distance each lane takes and how far the count has risen there.
func countUp() {
	emit.Func("countUpAVX2", "func(dst, src []uint32, mask []uint64, places, rises *[256][8]int8, start uint64)")
	dst, src, mask, places, rises := emit.Base("dst"), emit.Base("src"), emit.Base("mask"), emit.Word("places"), emit.Word("rises")
	count, last := emit.AVX2.Broadcast(emit.Word("start"), 4), emit.AVX2.Constant(7, 4)
	emit.Loop(emit.Len("mask"), 1, func() {
		for i := range 8 {
			part, order, distances, risen, x := GP64(), YMM(), YMM(), YMM(), YMM()
			MOVBLZX(emit.At(mask, i), part.As32())
			VPMOVSXBD(Mem{Base: places, Index: part, Scale: 8}, order)
			VPERMD(emit.At(src, 0), order, distances)
			VPSRAD(U8(31), order, order)
			VPANDN(distances, order, distances)
			VPMOVSXBD(Mem{Base: rises, Index: part, Scale: 8}, risen)
			VPSUBD(distances, risen, x)
			VPADDD(count, x, x)
			VMOVDQU(x, emit.At(dst, 32*i))
			VPERMD(risen, last, risen)
			VPADDD(risen, count, count)
			POPCNTL(part.As32(), part.As32())
			LEAQ(Mem{Base: src, Index: part, Scale: 4}, src)
		}
		emit.Advance(dst, 256)
		emit.Advance(mask, 8)
	})
	emit.Return()
}

func prefetch() {
	emit.Func("prefetchLine", "func(address *byte)")
	PREFETCHT0(emit.At(emit.Word("address"), 0))
	RET()
}

func prefetchPacked() {
	emit.Func("prefetchPacked", "func(src []byte, rows []uint32, width uint64)")
	src, rows, width := emit.Base("src"), emit.Base("rows"), emit.Word("width")
	emit.Loop(emit.Len("rows"), 1, func() {
		at := GP64()
		MOVL(emit.At(rows, 0), at.As32())
		IMULQ(width, at)
		SHRQ(U8(3), at)
		PREFETCHT0(Mem{Base: src, Index: at, Scale: 1})
		emit.Advance(rows, 4)
	})
	RET()
}
