//go:build !purego

package simd

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func FuzzTextKernels(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, 63, 64, 65, 1000, textStep, 2*textStep + 77} {
		for _, alphabet := range []int{3, 9, 256} {
			data := make([]byte, size)
			for i := range data {
				data[i] = byte(random.IntN(alphabet))
			}
			f.Add(data, byte(0), byte(1), byte(2), byte(200))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, a, b, c, d byte) {
		defer func(had bool) { hasAVX512 = had }(hasAVX512)
		set := [4]byte{a, b, c, d}
		for _, hasAVX512 = range []bool{hasAVX512, false} {
			if !slices.Equal(AppendFound([]uint32{7}, data, set), findBytesPortable([]uint32{7}, data, 0, set)) {
				t.Errorf("AppendFound differs from its twin at level %s", Level())
			}
		}
		n := len(data)/8 + 9
		got, want := make([]byte, 2*n), make([]byte, 2*n)
		ClassifyJSON(got[:n], got[n:], data)
		classifyJSONPortable(want[:n], want[n:], data)
		if !bytes.Equal(got, want) {
			t.Error("ClassifyJSON differs from its twin")
		}
	})
}
