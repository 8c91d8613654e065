// Package lzo decompresses LZO1X blocks, which ORC and Parquet files may hold.
//
// No input makes it read or write out of bounds, or produce more than it was allowed.
package lzo

import "errors"

// ErrInvalid means that the bytes are not a whole block, or hold more than the limit.
var ErrInvalid = errors.New("invalid LZO block")

// Decompress decompresses src into dst's buffer, or a larger one, up to limit bytes.
//
// A block is a series of instructions. Each but a literal run copies earlier output, and is
// followed by S literal bytes, where S is the low two bits of the field that holds D.
//
//	0000LLLL            after no literals: a run of 3+L literals
//	0000DDSS H          after 1 to 3: copy 2 bytes from 4H+D+1 back; after more: 3 from 4H+D+2049
//	0001HLLL D:14 S:2   copy 2+L from 16384(1+H)+D back; exactly 16384 ends the block
//	001LLLLL D:14 S:2   copy 2+L from D+1 back
//	LLLDDDSS H          copy 1+L from 8H+D+1 back
func Decompress(dst, src []byte, limit int) ([]byte, error) {
	dst = dst[:0]
	in := input{data: src}
	literals := 0
	if len(src) > 0 && src[0] > 17 {
		literals = in.byte() - 17
	}
	for {
		if in.short || literals > len(in.data) || len(dst)+literals > limit {
			return nil, ErrInvalid
		}
		dst, in.data = append(dst, in.data[:literals]...), in.data[literals:]

		var length, distance int
		switch op := in.byte(); {
		case op < 16 && literals == 0:
			literals = 3 + in.length(op, 15)
			continue
		case op < 16 && literals < 4:
			length, distance, literals = 2, in.byte()<<2+op>>2+1, op&3
		case op < 16:
			length, distance, literals = 3, in.byte()<<2+op>>2+2049, op&3
		case op < 32:
			length = 2 + in.length(op, 7)
			field := in.byte() | in.byte()<<8
			distance, literals = 16384+op&8<<11+field>>2, field&3
			if distance == 16384 && !in.short && len(in.data) == 0 {
				return dst, nil
			}
		case op < 64:
			length = 2 + in.length(op, 31)
			field := in.byte() | in.byte()<<8
			distance, literals = field>>2+1, field&3
		default:
			length, distance, literals = op>>5+1, in.byte()<<3+op>>2&7+1, op&3
		}
		if distance > len(dst) || len(dst)+length > limit {
			return nil, ErrInvalid
		}
		for from := len(dst) - distance; length > 0; { // An overlapping copy repeats itself.
			n := min(length, len(dst)-from)
			dst, length = append(dst, dst[from:from+n]...), length-n
		}
	}
}

type input struct {
	data  []byte
	short bool
}

func (in *input) byte() int {
	if len(in.data) == 0 {
		in.short = true
		return 1
	}
	b := in.data[0]
	in.data = in.data[1:]
	return int(b)
}

// length returns the bits of op under mask. If they are zero, the length goes on in the bytes that follow.
func (in *input) length(op, mask int) int {
	if op&mask != 0 {
		return op & mask
	}
	for n := mask; ; n += 255 {
		if b := in.byte(); b != 0 {
			return n + b
		}
	}
}
