package simd

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func FuzzSymbols(f *testing.F) {
	finder := new(SymbolFinder)
	fuzzBlock(f, func(t *testing.T, r *rand.Rand, n int) {
		letters := []byte("\x00\x01abcdefgh\xff")[:2+r.IntN(10)]
		text := tabulate(n*9+EncodeSlack, func(int) byte { return letters[r.IntN(len(letters))] })
		var symbols []Symbol
		var table SymbolTable
		for range r.IntN(MaxSymbols + 1) {
			s := Symbol{Length: 1 + r.IntN(8)}
			s.Bytes = binary.LittleEndian.Uint64(text[r.IntN(len(text)-8):]) & widthMask(8*s.Length)
			if s.Slot() < 0 || !slices.ContainsFunc(symbols, func(other Symbol) bool { return other.Slot() == s.Slot() }) {
				table.Set(len(symbols), s)
				symbols = append(symbols, s)
			}
		}
		finder.Reset(symbols)
		text = text[:n*9]
		codes, ends := finder.Encode(nil, []int64{0}, text)
		var got []byte
		for frame := range len(ends) - 1 {
			var room [DecodeRoom]byte
			want := min(FrameBytes, len(text)-len(got))
			got = append(got, room[:min(want, table.DecodeFrame(&room, codes[ends[frame]:ends[frame+1]], want))]...)
		}
		sameBlock(t, "decoded text", got, text)
	})
}

func BenchmarkDecodeFrame(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	var table SymbolTable
	for code := range MaxSymbols {
		table.Set(code, Symbol{Length: 1 + r.IntN(5)})
	}
	codes, room := tabulate(1<<16, func(int) byte { return byte(r.IntN(MaxSymbols)) }), new([DecodeRoom]byte)
	b.SetBytes(FrameBytes)
	for b.Loop() {
		table.DecodeFrame(room, codes[r.IntN(1<<15):][:165+r.IntN(8)], FrameBytes)
	}
}
