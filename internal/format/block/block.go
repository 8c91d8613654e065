// Package block decompresses the pages and chunks of Parquet and ORC files.
//
// It allocates in proportion to what the bytes do hold, never to what a header claims.
package block

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/format/block/lzo"
)

// Codec decompresses src into dst's buffer, or a larger one. More than limit bytes is an error.
type Codec func(dst, src []byte, limit int) ([]byte, error)

// Decompress runs the codec, and marks its errors as corruption.
func (c Codec) Decompress(dst, src []byte, limit int) ([]byte, error) {
	out, err := c(dst, src, limit)
	if err == nil && len(out) > limit {
		err = errTooLong
	}
	if err != nil {
		return nil, fmt.Errorf("%w: cannot decompress: %w", column.ErrCorrupt, err)
	}
	return out, nil
}

var errTooLong = errors.New("longer than its stated size")

// maxRatio bounds what Snappy and LZ4 can expand a byte to.
const maxRatio = 256

// Snappy is the Codec of unframed Snappy.
func Snappy(dst, src []byte, limit int) ([]byte, error) {
	n, err := s2.DecodedLen(src)
	if err != nil {
		return nil, err
	}
	if n > min(limit, maxRatio*len(src)) {
		return nil, errTooLong
	}
	return simd.Unsnap(column.Sized(dst, n+simd.UnsnapSlack)[:n], src)
}

// LZ4 is the Codec of one LZ4 block.
func LZ4(dst, src []byte, limit int) ([]byte, error) {
	dst = column.Sized(dst, max(1, min(limit, maxRatio*len(src)))) // The library faults on a nil buffer.
	n, err := lz4.UncompressBlock(src, dst)
	return dst[:max(n, 0)], err
}

// LZ4Frame is the Codec of LZ4's frame format.
func LZ4Frame(dst, src []byte, limit int) ([]byte, error) {
	return drain(column.Sized(dst, min(limit, maxRatio*len(src))+bytes.MinRead), lz4.NewReader(bytes.NewReader(src)), limit)
}

// LZO is the Codec of one LZO1X block.
func LZO(dst, src []byte, limit int) ([]byte, error) { return lzo.Decompress(dst, src, limit) }

// Hadoop returns the codec of inner's blocks in Hadoop's frames: a big-endian decompressed size,
// then blocks, each after its compressed size, that make up that many bytes. Some writers left
// the frames out under the same codec number, so bytes that are not frames are one block.
func Hadoop(inner Codec) Codec {
	return func(dst, src []byte, limit int) ([]byte, error) {
		if out, framed := unframe(inner, dst[:0], src, limit); framed {
			return out, nil
		}
		return inner(dst, src, limit)
	}
}

func unframe(inner Codec, dst, src []byte, limit int) ([]byte, bool) {
	for len(src) >= 4 {
		end := len(dst) + int(binary.BigEndian.Uint32(src))
		for src = src[4:]; len(dst) < end; {
			if end > limit || len(src) < 4 || int(binary.BigEndian.Uint32(src)) > len(src)-4 {
				return nil, false
			}
			size := 4 + int(binary.BigEndian.Uint32(src))
			out, err := inner(dst[len(dst):], src[4:size], end-len(dst))
			if err != nil {
				return nil, false
			}
			dst, src = append(dst, out...), src[size:]
		}
	}
	return dst, len(src) == 0
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// maxZstdWindow is the most that the reference decoder accepts by default.
const maxZstdWindow = 128 << 20

// Zstd is the Codec of Zstandard frames.
func Zstd(dst, src []byte, limit int) ([]byte, error) {
	if limit > max(cap(dst), 1<<20+maxRatio*len(src)) { // Too much to allocate on a header's word.
		r, err := zstd.NewReader(bytes.NewReader(src), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return drain(dst, r, limit)
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	const slack = 32 // It lets the decoder copy in whole words.
	return decoder.DecodeAll(src, column.Sized(dst, limit+slack)[:0])
}

var (
	inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}
	gunzips   = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// Deflate is the Codec of a bare DEFLATE stream.
func Deflate(dst, src []byte, limit int) ([]byte, error) {
	r := inflaters.Get().(io.Reader)
	defer inflaters.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(src), nil); err != nil {
		return nil, err
	}
	return drain(dst, r, limit)
}

// Gzip is the Codec of one or more gzip members.
func Gzip(dst, src []byte, limit int) ([]byte, error) {
	r := gunzips.Get().(*gzip.Reader)
	defer gunzips.Put(r)
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return nil, err
	}
	return drain(dst, r, limit)
}

// Brotli is the Codec of a Brotli stream.
func Brotli(dst, src []byte, limit int) ([]byte, error) {
	return drain(dst, brotli.NewReader(bytes.NewReader(src)), limit)
}

// drain reads one byte past the limit, so that Decompress sees an excess.
func drain(dst []byte, r io.Reader, limit int) ([]byte, error) {
	out := bytes.NewBuffer(dst[:0])
	_, err := out.ReadFrom(io.LimitReader(r, int64(limit)+1))
	return out.Bytes(), err
}
