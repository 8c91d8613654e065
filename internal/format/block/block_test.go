package block

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/formattest"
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

func FuzzCodecs(f *testing.F) {
	text := []byte(strings.Repeat("some text ", 9))
	stream := func(wrap func(io.Writer) io.WriteCloser) []byte {
		var out bytes.Buffer
		w := wrap(&out)
		if _, err := w.Write(text); err != nil || w.Close() != nil {
			f.Fatal(err)
		}
		return out.Bytes()
	}
	bare := make([]byte, 100)
	n, _ := lz4.CompressBlock(text, bare, nil)
	codecs := []Codec{Snappy, LZ4, Hadoop(LZ4), LZ4Frame, Zstd, Deflate, Gzip, Brotli}
	for i, seed := range [][]byte{
		s2.EncodeSnappy(nil, text), bare[:n], slices.Concat([]byte{0, 0, 0, byte(len(text)), 0, 0, 0, byte(n)}, bare[:n]),
		stream(func(w io.Writer) io.WriteCloser { return lz4.NewWriter(w) }),
		stream(func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z }),
		stream(func(w io.Writer) io.WriteCloser { z, _ := flate.NewWriter(w, 1); return z }),
		stream(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }),
		stream(func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) }),
	} {
		f.Add(uint8(i), seed, uint32(len(text)))
	}
	f.Fuzz(func(t *testing.T, codec uint8, src []byte, size uint32) {
		limit := int(size % (4 << 20))
		formattest.CheckAllocation(t, func() {
			got, err := codecs[int(codec)%len(codecs)].Decompress(nil, src, limit)
			if len(got) > limit || err != nil && !errors.Is(err, column.ErrCorrupt) {
				t.Errorf("%d bytes under a limit of %d, and %v", len(got), limit, err)
			}
		})
	})
}
