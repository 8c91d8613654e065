package simd

import "encoding/binary"

//go:generate go run -C gen ./fsst -out ../fsst_amd64.s -stubs ../fsst_stubs_amd64.go -pkg simd

// Text is coded with a table of symbols (FSST), in frames that decode independently.
// A frame's last symbol may reach into the next frame's text.
const (
	FrameBytes = 512 // The text that one frame covers.
	MaxSymbols = 255
	Escape     = 255 // The code that stands for the byte after it.

	// EncodeSlack is how many bytes must follow the text being encoded.
	EncodeSlack = 16
	// DecodeRoom is the output that decoding one frame may write to.
	DecodeRoom = 2*FrameBytes + 64
)

// Symbol is 1 to 8 bytes, little-endian.
type Symbol struct {
	Bytes  uint64
	Length int
}

// SymbolTable gives the symbol of each code. An unused code has no length.
type SymbolTable struct {
	planes [9][256]byte // Each of the symbols' bytes, then their lengths.
	bytes  [256]uint64
}

const lengthPlane = 8

// Set gives a code other than Escape its symbol.
func (t *SymbolTable) Set(code int, s Symbol) {
	t.bytes[code], t.planes[lengthPlane][code] = s.Bytes, byte(s.Length)
	for i := range 8 {
		t.planes[i][code] = byte(s.Bytes >> (8 * i))
	}
}

// DecodeFrame decodes codes until they end or it has at least want bytes, at most
// FrameBytes, and returns how many it has.
func (t *SymbolTable) DecodeFrame(dst *[DecodeRoom]byte, codes []byte, want int) int {
	const ones, wrap = 0x0101010101010101, 2*FrameBytes - 1 // Wrapping never happens, but spares the bounds checks.
	n, used := decodeFrame(t, dst, codes, want)
	codes = codes[used:]
	put := func(code byte) {
		binary.LittleEndian.PutUint64(dst[n&wrap:], t.bytes[code])
		n += int(t.planes[lengthPlane][code])
	}
	for len(codes) > 0 && n < want {
		if len(codes) >= 8 {
			if word := binary.LittleEndian.Uint64(codes); (^word-ones)&word&(ones<<7) == 0 { // No escape.
				put(codes[0])
				put(codes[1])
				put(codes[2])
				put(codes[3])
				put(codes[4])
				put(codes[5])
				put(codes[6])
				put(codes[7])
				codes = codes[8:]
				continue
			}
		}
		if codes[0] == Escape && len(codes) > 1 {
			dst[n&wrap] = codes[1]
			n, codes = n+1, codes[2:]
		} else {
			put(codes[0])
			codes = codes[1:]
		}
	}
	return n
}

const finderSlotBits = 10

// SymbolFinder finds the longest symbol that some text starts with. The kernel knows its layout.
//
// A step is a code, then at bit 8 the text it consumes, and at bit 24 the output it takes.
type SymbolFinder struct {
	// Symbols of three bytes or more have a slot each, chosen by the first three.
	bytes, masks [1 << finderSlotBits]uint64
	long         [1 << finderSlotBits]uint32
	short        [1 << 16]uint32 // The step to take otherwise, by the first two bytes.
}

// Slot returns the slot of a SymbolFinder that s needs to itself, or -1 if it needs none.
func (s Symbol) Slot() int {
	if s.Length < 3 {
		return -1
	}
	return finderSlot(s.Bytes)
}

func finderSlot(word uint64) int { return int(uint32(word) * (0x9e3779 << 8) >> (32 - finderSlotBits)) }

// Reset makes f find the given symbols, no two of which share a slot. A symbol's code is its position.
func (f *SymbolFinder) Reset(symbols []Symbol) {
	const escapeStep = Escape | 1<<8 | 2<<24
	step := func(code int) uint32 { return uint32(code | symbols[code].Length<<8 | 1<<24) }
	for i := range f.long {
		// The zero word belongs to slot 0 and the word 1 to another, so no text matches these.
		f.bytes[i], f.masks[i] = 0, 1<<24-1
	}
	f.bytes[0] = 1
	for i := range 256 {
		f.short[i] = escapeStep
	}
	for code, s := range symbols {
		if s.Length == 1 {
			f.short[s.Bytes] = step(code)
		}
	}
	for n := 256; n < len(f.short); n *= 2 {
		copy(f.short[n:], f.short[:n])
	}
	for code, s := range symbols {
		if slot := s.Slot(); slot >= 0 {
			f.bytes[slot], f.masks[slot], f.long[slot] = s.Bytes, widthMask(8*s.Length), step(code)
		} else if s.Length == 2 {
			f.short[s.Bytes] = step(code)
		}
	}
}

// Find returns the code for the start of the 8 bytes in word, and how many of them it covers.
func (f *SymbolFinder) Find(word uint64) (code byte, length int) {
	step, slot := f.short[uint16(word)], finderSlot(word)
	if long := f.long[slot]; (word^f.bytes[slot])&f.masks[slot] == 0 {
		step = long
	}
	return byte(step), int(step >> 8 & 0xff)
}

// Encode appends the codes of text, whose capacity must have EncodeSlack to spare,
// and for each frame the length of codes at its end.
func (f *SymbolFinder) Encode(codes []byte, ends []int64, text []byte) ([]byte, []int64) {
	codes, ends, done := encodeFrames(f, codes, ends, text)
	padded := text[:len(text)+EncodeSlack]
	for ; done < len(text); done += FrameBytes {
		for at, end := done, min(done+FrameBytes, len(text)); at < end; {
			code, length := f.Find(binary.LittleEndian.Uint64(padded[at:]))
			if codes = append(codes, code); code == Escape {
				codes = append(codes, text[at])
			}
			at += length
		}
		ends = append(ends, int64(len(codes)))
	}
	return codes, ends
}
