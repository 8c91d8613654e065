//go:build !purego

package simd

import "encoding/binary"

// findBytes needs room in dst for an entry per byte searched.
func findBytes(dst []uint32, data []byte, from int, set [4]byte) []uint32 {
	to := from + (len(data)-from)&^63
	if !hasAVX2 || to == from {
		return findBytesPortable(dst, data, from, set)
	}
	kernel := findBytesAVX2
	if hasAVX512 {
		kernel = findBytesAVX512
	}
	room := dst[len(dst) : len(dst)+to-from]
	n := kernel(&room[0], &data[0], from, to, binary.LittleEndian.Uint32(set[:]))
	return findBytesPortable(dst[:len(dst)+n], data, to, set)
}

func classifyJSON(stops, nonDigits, data []byte) {
	if blocks := len(data) / 32; hasAVX2 && blocks > 0 {
		restStops, restNonDigits := stops[4*blocks:], nonDigits[4*blocks:]
		classifyJSONAVX2(&stops[0], &nonDigits[0], &data[0], blocks)
		stops, nonDigits, data = restStops, restNonDigits, data[32*blocks:]
	}
	classifyJSONPortable(stops, nonDigits, data)
}
