//go:build !purego

package simd

func encodeFrames(f *SymbolFinder, codes []byte, ends []int64, text []byte) (_ []byte, _ []int64, done int) {
	const lanes = 6
	if !hasAVX2 || len(text) < lanes*FrameBytes {
		return codes, ends, 0
	}
	var (
		frames [lanes][2*FrameBytes + 8]byte
		sizes  [lanes]uint64
	)
	for ; done+lanes*FrameBytes <= len(text); done += lanes * FrameBytes {
		encodeFramesBMI2(&frames, &sizes, text[done:done+lanes*FrameBytes+EncodeSlack], &f.bytes)
		for i, size := range sizes {
			codes = append(codes, frames[i][:size]...)
			ends = append(ends, int64(len(codes)))
		}
	}
	return codes, ends, done
}

func decodeFrame(t *SymbolTable, dst *[DecodeRoom]byte, codes []byte, want int) (n, used int) {
	if !hasAVX512 {
		return 0, 0
	}
	return decodeFrameAVX512(&dst[0], codes, min(want, FrameBytes), &t.planes)
}
