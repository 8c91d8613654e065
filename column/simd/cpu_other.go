//go:build !amd64 || purego

package simd

// Level names the kernels in use.
func Level() string { return "portable" }
