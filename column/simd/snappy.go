package simd

import "github.com/klauspost/compress/s2"

//go:generate go run -C gen ./snappy -out ../snappy_amd64.s -stubs ../snappy_stubs_amd64.go -pkg simd

// UnsnapSlack is how far past its output Unsnap may write, and is fastest if it can.
const UnsnapSlack = 64

// Unsnap decompresses a block of Snappy into dst. The kernel needs dst to have the output's length.
// The library is the kernel's twin, and also says what is wrong with a block that the kernel refuses.
func Unsnap(dst, src []byte) ([]byte, error) {
	if unsnap(dst, src) {
		return dst, nil
	}
	return s2.Decode(dst, src)
}
