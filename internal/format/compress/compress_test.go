package compress

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/doric-db/doric/internal/format/formattest"
)

var plain = []byte(strings.Repeat("1\tsome text\n", 20))

func packed(t testing.TB) map[Codec][]byte {
	stream := func(wrap func(io.Writer) io.WriteCloser) []byte {
		var out bytes.Buffer
		w := wrap(&out)
		if _, err := w.Write(plain); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	block := func(pack func([]byte) []byte) []byte {
		out := binary.BigEndian.AppendUint32(nil, uint32(len(plain)))
		for _, half := range [][]byte{plain[:100], plain[100:]} {
			out = append(binary.BigEndian.AppendUint32(out, uint32(len(pack(half)))), pack(half)...)
		}
		return out
	}
	bzip2, _ := hex.DecodeString("425a6839314159265359d1e94f0c000027d98000304000200002028c402000508018052a8d0da4d1309e93c27c4d1364c26c9c270984fc5dc914e1424347a53c30")
	lzop, _ := hex.DecodeString("894c5a4f000d0a1a0a104020a0094001050300000d000000006b38b7f000000000002f8003ba000000f000000025" +
		"4f284d45093109736f6d6520746578740a20b32c000d6578740a3109736f6d6520746578740a11000000000000")
	return map[Codec][]byte{
		Lzop:        lzop,
		Bzip2:       bzip2,
		Gzip:        stream(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }),
		Deflate:     stream(func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }),
		LZ4:         stream(func(w io.Writer) io.WriteCloser { return lz4.NewWriter(w) }),
		Zstd:        stream(func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z }),
		SnappyBlock: block(func(b []byte) []byte { return snappy.Encode(nil, b) }),
		LZ4Block: block(func(b []byte) []byte {
			out := make([]byte, lz4.CompressBlockBound(len(b)))
			n, _ := lz4.CompressBlock(b, out, nil)
			return out[:n]
		}),
	}
}

func unpack(c Codec, data []byte) ([]byte, error) {
	r, err := c.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, 1<<20))
}

func TestWholeOrError(t *testing.T) {
	for codec, data := range packed(t) {
		if got, err := unpack(codec, data); err != nil || !bytes.Equal(got, plain) {
			t.Errorf("%s: got %q, %v", codec, got, err)
		}
		if got, err := unpack(codec, bytes.Repeat(data, 2)); err == nil && len(got) != 2*len(plain) {
			t.Errorf("%s: two streams gave %d bytes and no error", codec, len(got))
		}
		if got, err := unpack(codec, nil); err != nil || len(got) > 0 {
			t.Errorf("%s: an empty stream gave %q, %v", codec, got, err)
		}
		for n := 1; n < len(data); n++ {
			if _, err := unpack(codec, data[:n]); err == nil {
				t.Errorf("%s: %d of %d bytes gave no error", codec, n, len(data))
			}
		}
	}
}

func FuzzStreams(f *testing.F) {
	seeds := packed(f)
	codecs := slices.Sorted(maps.Keys(seeds))
	for i, codec := range codecs {
		f.Add(uint8(i), seeds[codec])
	}
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		formattest.CheckAllocation(t, func() {
			codec := codecs[int(choice)%len(codecs)]
			got, err := unpack(codec, data)
			framed := codec == LZ4Block || codec == SnappyBlock
			if err == nil && framed && len(data) >= 4 && len(got) < min(int(binary.BigEndian.Uint32(data)), 1<<20) {
				t.Errorf("%s: the first block is short", codec)
			}
		})
	})
}

func TestFalseBlockSizeCostsLittle(t *testing.T) {
	const claim = "\x07\xff\xff\xff"
	formattest.CheckAllocation(t, func() {
		for range 100 {
			if _, err := unpack(LZ4Block, []byte(claim+claim+"data")); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatal(err)
			}
		}
	})
}
