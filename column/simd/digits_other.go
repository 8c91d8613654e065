//go:build !amd64 || purego

package simd

func addDigits[To, From Lane]([]To, []From, uint64, uint64, uint64) (done int) { return 0 }
