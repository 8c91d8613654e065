//go:build !amd64 || purego

package simd

func hashSpans[S ~span]([]uint32, []byte, []S) int { return 0 }

func differentSpans[S ~span]([]bool, []byte, []S, []byte, []S) int { return 0 }
