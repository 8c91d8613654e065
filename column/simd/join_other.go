//go:build !amd64 || purego

package simd

func join(_, _ []byte, _ []uint64, at int) (done, end int) { return 0, at }
