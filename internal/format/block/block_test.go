package block

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/doric-db/doric/column"
)

func TestHadoopFrames(t *testing.T) {
	text := bytes.Repeat([]byte("frames "), 40)
	packed := make([]byte, 100)
	n, err := lz4.CompressBlock(text, packed, nil)
	if err != nil {
		t.Fatal(err)
	}
	sized := func(n int, data ...byte) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(n)), data...)
	}
	one := sized(n, packed[:n]...)
	for copies, src := range map[int][]byte{1: packed[:n], 3: slices.Concat(sized(2*len(text)), one, one, sized(len(text)), one)} {
		if got, err := Hadoop(LZ4).Decompress(nil, src, copies*len(text)); err != nil || !bytes.Equal(got, bytes.Repeat(text, copies)) {
			t.Errorf("%d copies: %q, %v", copies, got, err)
		}
	}
}

func TestMoreThanTheLimitIsCorrupt(t *testing.T) {
	w, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range []int{100, 4 << 20} { // The larger is decoded as a stream.
		src := w.EncodeAll(make([]byte, size), nil)
		if got, err := Codec(Zstd).Decompress(nil, src, size); err != nil || len(got) != size {
			t.Errorf("%d bytes of %d: %v", len(got), size, err)
		}
		if _, err := Codec(Zstd).Decompress(nil, src, size-1); !errors.Is(err, column.ErrCorrupt) {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

// Four literals; 8 bytes from 4 back and one literal; 2 from 1 back; 40 from 2 back; a run of four; the end.
const lzoBlock = "\x15abcd" + "\xed\x00x" + "\x00\x00" + "\x20\x07\x04\x00" + "\x01wxyz" + "\x11\x00\x00"

func TestLZO(t *testing.T) {
	want := "abcdabcdabcd" + strings.Repeat("x", 43) + "wxyz"
	if got, err := LZO(nil, []byte(lzoBlock), len(want)); err != nil || string(got) != want {
		t.Errorf("%q, %v", got, err)
	}
	for end := range len(lzoBlock) {
		if _, err := LZO(nil, []byte(lzoBlock[:end]), len(want)); err == nil {
			t.Errorf("the first %d bytes pass for a block", end)
		}
	}
}

func FuzzLZO(f *testing.F) {
	f.Add([]byte(lzoBlock))
	f.Fuzz(func(t *testing.T, src []byte) {
		if got, err := Hadoop(LZO)(nil, src, 1000); err == nil && len(got) > 1000 {
			t.Errorf("%d bytes", len(got))
		}
	})
}
