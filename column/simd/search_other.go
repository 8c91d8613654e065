//go:build !amd64 || purego

package simd

func candidate(_, _ []byte, _ int) (skipped int, searched bool) { return 0, false }
