//go:build !amd64 || purego

package simd

func atEachLevel(test func()) { test() }
