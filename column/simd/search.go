package simd

import "bytes"

//go:generate go run -C gen ./search -out ../search_amd64.s -stubs ../search_stubs_amd64.go -pkg simd

// Index is bytes.Index for long data, in which it keeps its speed however common the needle's first byte is.
func Index(data, needle []byte) int {
	const mostStarts = 256 << 10 // For one call of the kernel, which cannot be preempted.
	at := 0
	// Data that keeps nearly matching is left to the library, which has a linear method.
	for compared := 0; len(needle) > 0 && compared <= at+mostStarts; compared += len(needle) {
		starts := min(len(data)-at-len(needle)+1, mostStarts) &^ 63
		skipped, searched := candidate(data[at:], needle, starts)
		if !searched {
			break
		}
		if at += skipped; skipped == starts {
			continue
		}
		if bytes.HasPrefix(data[at:], needle) {
			return at
		}
		at++
	}
	if i := bytes.Index(data[at:], needle); i >= 0 {
		return at + i
	}
	return -1
}
