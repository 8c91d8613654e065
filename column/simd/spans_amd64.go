//go:build !purego

package simd

import "unsafe"

// Each of these returns how many leading spans it has dealt with.

func hashSpans[S ~span](hashes []uint32, data []byte, spans []S) int {
	if !hasAVX2 {
		return 0
	}
	return hashSpansAVX2(&hashes[0], unsafe.SliceData(data), cap(data), firstSpan(spans), len(spans), &hashKeys)
}

func differentSpans[S ~span](differ []bool, a []byte, aSpans []S, b []byte, bSpans []S) int {
	if !hasAVX2 {
		return 0
	}
	return differentSpansAVX2(&differ[0], unsafe.SliceData(a), cap(a), firstSpan(aSpans), unsafe.SliceData(b), cap(b), firstSpan(bSpans), len(aSpans))
}

func firstSpan[S ~span](spans []S) *uint32 { return (*uint32)(unsafe.Pointer(&spans[0])) }
