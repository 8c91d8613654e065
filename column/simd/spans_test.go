package simd

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

func FuzzSpans(f *testing.F) {
	f.Add([]byte{}, uint64(0))
	f.Add(append(bytes.Repeat([]byte("ab"), 150), bytes.Repeat([]byte{0}, 300)...), uint64(1))
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(length int) span {
			length = min(length, len(data))
			start := random.IntN(len(data) - length + 1)
			return span{uint32(start), uint32(start + length)}
		}
		a, b := make([]span, 3000), make([]span, 3000)
		for i := range a {
			length := random.IntN(200)
			a[i], b[i] = pick(length), pick(max(0, length+random.IntN(9)/8*(random.IntN(141)-70)))
		}
		hashes, differ := make([]uint32, len(a)), make([]bool, len(a))
		HashSpans(hashes, data, a)
		DifferentSpans(differ, data, a, data, b)
		for i := range a {
			if x, y := textOf(data, a[i]), textOf(data, b[i]); hashes[i] != HashText(x) || differ[i] == bytes.Equal(x, y) {
				t.Fatalf("%q, %q: got %#x, %v", x, y, hashes[i], differ[i])
			}
		}
	})
}

func TestHashTextSpreadsLikeStrings(t *testing.T) {
	for _, format := range []string{"%d", "%064d", "%0200d and more"} {
		used := map[uint32]bool{}
		for i := range 1 << 14 {
			used[HashText(fmt.Appendf(nil, format, i))>>17] = true
		}
		// Random hashes would use 12,893 of the slots, give or take 45.
		if len(used) < 12_000 {
			t.Errorf("%s: %d slots", format, len(used))
		}
	}
}
