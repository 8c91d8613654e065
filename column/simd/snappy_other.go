//go:build !amd64 || purego

package simd

func unsnap(_, _ []byte) bool { return false }
