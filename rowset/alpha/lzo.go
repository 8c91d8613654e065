package alpha

// decompressLZO appends an LZO1C block of at most limit bytes to dst. LZO1C is not
// the LZO1X of other formats. Each instruction starts with a byte t:
//
//	t >= 64    b       copy t>>5 + 1 bytes from 1 + t&31 + 32b back
//	t >= 32    n a b   copy n + 3 from a&63 + 64b back, then a>>6 literals; 0 back ends the block
//	t < 32     b       straight after literals: copy 3 from 1 + t + 32b back, then one literal
//	0 < t < 32         t literals
//	t = 0      x       x + 32 literals, or 256 << (x - 248) if x is above 248
func decompressLZO(dst, src []byte, limit int) ([]byte, error) {
	start, short := len(dst), false
	next := func() int {
		if short = short || len(src) == 0; short {
			return 1
		}
		b := src[0]
		src = src[1:]
		return int(b)
	}
	for afterLiterals := false; ; {
		var length, distance, literals int
		t, long := next(), false
		switch {
		case t >= 64:
			length, distance = t>>5+1, 1+t&31+32*next()
		case t >= 32:
			if length = t & 31; length == 0 {
				b := next()
				for length = 31; b == 0; b = next() {
					length += 255
				}
				length += b
			}
			a := next()
			length, distance, literals = length+3, a&63+64*next(), a>>6
			if distance == 0 && !short {
				return dst, nil
			}
		case afterLiterals:
			length, distance, literals = 3, 1+t+32*next(), 1
		case t > 0:
			literals = t
		default:
			x := next()
			if literals, long = x+32, x >= 248; x > 248 {
				literals = 256 << (x - 248)
			}
		}
		if size := len(dst) - start; short || distance > size || literals > len(src) || size+length+literals > limit {
			return nil, corrupt("invalid LZO block")
		}
		for range length {
			dst = append(dst, dst[len(dst)-distance])
		}
		dst, src = append(dst, src[:literals]...), src[literals:]
		afterLiterals = literals > 0 && !long
	}
}
