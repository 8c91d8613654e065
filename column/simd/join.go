package simd

//go:generate go run -C gen ./join -out ../join_amd64.s -stubs ../join_stubs_amd64.go -pkg simd

// Join copies the parts of from that spans locate to to[at:], end to end, and points
// spans at the copies. It may overwrite what follows them, and is fastest if 64 bytes do.
// It may read all of from's capacity.
func Join[S ~span](to []byte, at int, from []byte, spans []S) {
	const block = 4096
	for len(spans) > 0 {
		done, end := join(to, from[:cap(from)], Reinterpret[uint64](spans[:min(block, len(spans))]), at)
		if spans, at = spans[done:], end; len(spans) == 0 {
			return
		}
		s := span(spans[0])
		end += copy(to[at:at+int(s.End-s.Start)], from[s.Start:s.End])
		spans[0], spans, at = S{uint32(at), uint32(end)}, spans[1:], end
	}
}
