//go:build !purego

package simd

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
)

// repetitive returns bytes made of fresh runs and of copies at distances of every order of size.
func repetitive(r *rand.Rand, n int) (data []byte) {
	for len(data) < n {
		back, fresh := 1+r.IntN(1<<r.IntN(18)), r.IntN(3) == 0
		for range 1 + r.IntN(1<<r.IntN(9)) {
			if fresh || back > len(data) {
				data = append(data, byte(r.Uint32()))
			} else {
				data = append(data, data[len(data)-back])
			}
		}
	}
	return data[:n]
}

// unsnapGuarded runs the kernel, and fails if it writes outside what it is given.
func unsnapGuarded(t *testing.T, src []byte, size int) ([]byte, bool) {
	guard := bytes.Repeat([]byte{0xa5}, 128)
	room := bytes.Join([][]byte{guard, make([]byte, size+UnsnapSlack), guard}, nil)
	dst := room[len(guard):][: size : size+UnsnapSlack]
	ok := unsnap(dst, src)
	if !bytes.HasPrefix(room, guard) || !bytes.HasSuffix(room, guard) {
		t.Fatal("the kernel wrote outside its output")
	}
	return dst, ok
}

func FuzzUnsnap(f *testing.F) {
	for seed, size := range []uint32{0, 1, 59, 60, 61, 64, 65, 66, 130, 300, 1000, 5000, 70_000, 300_000} {
		f.Add(uint64(seed), size)
	}
	f.Fuzz(func(t *testing.T, seed uint64, n uint32) {
		r := rand.New(rand.NewPCG(seed, 1))
		data := repetitive(r, int(n%400_000))
		for _, encode := range []func(dst, src []byte) []byte{s2.EncodeSnappy, s2.EncodeSnappyBetter} {
			src := encode(nil, data)
			if got, ok := unsnapGuarded(t, src, len(data)); hasAVX2 && (!ok || !bytes.Equal(got, data)) {
				t.Fatalf("%d bytes do not come back: %v", len(data), ok)
			}
			for range 50 {
				damaged := bytes.Clone(src[:len(src)-r.IntN(2)*r.IntN(len(src))])
				damaged[r.IntN(len(damaged))] = byte(r.Uint32())
				if got, ok := unsnapGuarded(t, damaged, len(data)); ok {
					if want, err := s2.Decode(nil, damaged); err != nil || !bytes.Equal(got, want) {
						t.Fatalf("the kernel and the library differ on a damaged block: %v", err)
					}
				}
			}
		}
	})
}
