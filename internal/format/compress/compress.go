// Package compress undoes the compression of a whole input, by Doris's names for the codecs.
//
// A stream that is cut short or damaged gives an error, never fewer bytes. An empty stream is
// empty under every codec, since connectors send those.
package compress

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/doric-db/doric/internal/format/block"
)

// Codec is a kind of compression. The zero Codec is none.
type Codec string

// The codecs.
const (
	None        Codec = ""
	Gzip        Codec = "gz"
	Bzip2       Codec = "bz2"
	Zstd        Codec = "zstd"
	Deflate     Codec = "deflate"
	LZ4         Codec = "lz4"
	Lzop        Codec = "lzop"
	LZ4Block    Codec = "lz4_block"
	SnappyBlock Codec = "snappy_block"
)

// maxWindow bounds the memory that a stream can ask for.
const maxWindow = 128 << 20

// Parse returns the codec of a compress_type or Content-Encoding, in any letter case.
func Parse(name string) (Codec, error) {
	switch codec := Codec(strings.ToLower(name)); codec {
	case None, Gzip, Bzip2, Zstd, Deflate, LZ4, Lzop, LZ4Block, SnappyBlock:
		return codec, nil
	case "plain", "none", "identity":
		return None, nil
	case "gzip":
		return Gzip, nil
	case "lzo":
		return Lzop, nil
	case "zst":
		return Zstd, nil
	case "lz4frame":
		return LZ4, nil
	default:
		return None, fmt.Errorf("unsupported compression %q; use gz, zstd, bz2, deflate, lz4, lzop, lz4_block or snappy_block", name)
	}
}

// BySuffix returns the codec that a file's name ends with, and the name without that suffix.
func BySuffix(name string) (Codec, string) {
	suffix := path.Ext(name)
	if codec, _ := Parse(strings.TrimPrefix(suffix, ".")); codec != None {
		return codec, strings.TrimSuffix(name, suffix)
	}
	return None, name
}

// ByMagic returns the codec that a stream's first bytes name.
func ByMagic(head []byte) Codec {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return Gzip
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		return Zstd
	case bytes.HasPrefix(head, []byte("\x04\x22\x4d\x18")):
		return LZ4
	case bytes.HasPrefix(head, []byte(lzopMagic)):
		return Lzop
	case len(head) >= 10 && string(head[:3]) == "BZh" && string(head[4:10]) == "1AY&SY":
		return Bzip2
	default:
		return None
	}
}

// NewReader returns the bytes that source holds. Closing it leaves source open.
func (c Codec) NewReader(source io.Reader) (io.ReadCloser, error) {
	if c == None {
		return io.NopCloser(source), nil
	}
	buffered := bufio.NewReaderSize(source, 32<<10)
	if _, err := buffered.Peek(1); errors.Is(err, io.EOF) {
		return io.NopCloser(strings.NewReader("")), nil
	} else if err != nil {
		return nil, err
	}
	r, err := c.open(buffered)
	if err != nil {
		return nil, c.explain(err)
	}
	return &reader{r, c}, nil
}

func (c Codec) open(source *bufio.Reader) (io.ReadCloser, error) {
	switch c {
	case Gzip:
		return gzip.NewReader(source)
	case Deflate:
		stream, err := zlib.NewReader(source)
		return &zlibStreams{stream, source}, err
	case Bzip2:
		return io.NopCloser(bzip2.NewReader(source)), nil
	case LZ4:
		return io.NopCloser(lz4.NewReader(source)), nil
	case Zstd:
		d, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	case Lzop:
		return lzopReader(source), nil
	case LZ4Block:
		return hadoopReader(source, block.LZ4), nil
	default:
		return hadoopReader(source, block.Snappy), nil
	}
}

func (c Codec) explain(err error) error { return fmt.Errorf("reading %s data: %w", c, err) }

type reader struct {
	io.ReadCloser
	codec Codec
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.codec.explain(err)
	}
	return n, err
}

// Close drops the error that a decoder repeats from Read.
func (r *reader) Close() error {
	_ = r.ReadCloser.Close()
	return nil
}

// zlibStreams reads on after the end of a stream, as the other codecs do, where zlib would drop the rest.
type zlibStreams struct {
	io.ReadCloser
	source *bufio.Reader
}

func (z *zlibStreams) Read(p []byte) (int, error) {
	n, err := z.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		if _, err = z.source.Peek(1); err == nil {
			err = z.ReadCloser.(zlib.Resetter).Reset(z.source, nil)
		}
	}
	return n, err
}
