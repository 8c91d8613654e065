package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/doric-db/doric/internal/format/block"
	"github.com/doric-db/doric/internal/format/columnar"
)

// Limits on a page. Writers aim for 1 MiB; DuckDB's may reach 100 MB.
const (
	maxPageBytes   = 1 << 30
	maxHeaderBytes = 16 << 20 // A header may hold two whole values as statistics.
)

const (
	pageData       = 0
	pageDictionary = 2
	pageDataV2     = 3
)

// codecs is indexed by CompressionCodec.
var codecs = [...]block.Codec{nil, block.Snappy, block.Gzip, block.Hadoop(block.LZO), block.Brotli, block.Hadoop(block.LZ4), block.Zstd, block.LZ4}

// page is a page's header, and where its body lies.
type page struct {
	kind        int
	body        extent
	decodedSize int
	checksum    uint32
	checksummed bool
	values      int // NULLs and empty lists included.
	encoding    int

	// Version 1 compresses its levels with the values. Version 2 puts them first, as they are.
	repEncoding, defEncoding int
	repBytes, defBytes       int
	uncompressed             bool
}

func (p *page) isData() bool { return p.kind == pageData || p.kind == pageDataV2 }

func (p *page) read(t *thrift) {
	found, detail := 0, -1
	for id := range t.fields() {
		switch id {
		case 1:
			p.kind = t.count()
		case 2:
			p.decodedSize = t.count()
		case 3:
			p.body.size = int64(t.count())
		case 4:
			p.checksum, p.checksummed = uint32(t.int64()), true
		case 5, 6, 7:
			detail = id - 5
			p.readV1(t, detail == pageData)
		case 8:
			detail = pageDataV2
			p.readV2(t)
		}
		found |= 1 << (id & 31)
	}
	t.require(found, 1<<1|1<<2|1<<3)
	if p.kind <= pageDataV2 && p.kind != detail {
		t.fail(errBadMetadata)
	}
}

// readV1 also reads a dictionary page's header, which starts alike.
func (p *page) readV1(t *thrift, hasLevels bool) {
	for id := range t.fields() {
		switch {
		case id == 1:
			p.values = t.count()
		case id == 2:
			p.encoding = t.count()
		case id == 3 && hasLevels:
			p.defEncoding = t.count()
		case id == 4 && hasLevels:
			p.repEncoding = t.count()
		}
	}
}

func (p *page) readV2(t *thrift) {
	for id := range t.fields() {
		switch id {
		case 1:
			p.values = t.count()
		case 4:
			p.encoding = t.count()
		case 5:
			p.defBytes = t.count()
		case 6:
			p.repBytes = t.count()
		case 7:
			p.uncompressed = !t.bool()
		}
	}
}

// readStruct reads a struct of unknown length at an offset, and returns the offset after it.
func readStruct(w *columnar.Window, offset int64, read func(*thrift)) (int64, error) {
	for size := int64(256); ; size *= 16 {
		data, err := w.Read(offset, min(size, w.Size-offset))
		if err != nil {
			return 0, err
		}
		t := newThrift(data)
		if read(t); !errors.Is(t.err, errCutMetadata) || int64(len(data)) < size || size >= maxHeaderBytes {
			return offset + int64(len(data)-len(t.data)), t.err
		}
	}
}

// pageReader steps through the pages of a chunk, holding one at a time.
type pageReader struct {
	window columnar.Window
	codec  block.Codec
	offset int64 // Of the next header.
	buffer []byte
	share  columnar.Share
}

func (r *pageReader) start(c *chunk) error {
	if c.codec >= len(codecs) {
		return fmt.Errorf("compression codec %d is not supported", c.codec)
	}
	r.codec, r.offset = codecs[c.codec], c.start()
	r.window.Forget()
	return nil
}

// next reads a header and steps over its body.
func (r *pageReader) next() (p page, err error) {
	if p.body.start, err = readStruct(&r.window, r.offset, p.read); err != nil {
		return p, fmt.Errorf("page header at offset %d: %w", r.offset, err)
	}
	if max(p.decodedSize, int(p.body.size)) > maxPageBytes {
		return p, fmt.Errorf("the page at offset %d is larger than the limit of %d bytes", r.offset, maxPageBytes)
	}
	r.offset = p.body.start + p.body.size
	return p, nil
}

// load returns a page's levels, if it is of version 2, and the rest of it decompressed.
func (r *pageReader) load(p *page) (levels, rest []byte, err error) {
	body, err := r.window.Read(p.body.start, p.body.size)
	if err != nil {
		return nil, nil, err
	}
	if p.checksummed && crc32.ChecksumIEEE(body) != p.checksum {
		return nil, nil, columnar.Corruptf("the page at offset %d fails its checksum", p.body.start)
	}
	levelBytes := p.repBytes + p.defBytes
	if levelBytes > min(len(body), p.decodedSize) {
		return nil, nil, errCutPage
	}
	levels, rest = body[:levelBytes], body[levelBytes:]
	if r.codec == nil || p.uncompressed || len(rest) == 0 {
		return levels, rest, nil
	}
	if err := r.share.Hold(p.decodedSize); err != nil {
		return nil, nil, err
	}
	if r.buffer, err = r.codec.Decompress(r.buffer, rest, p.decodedSize-levelBytes); err != nil {
		return nil, nil, fmt.Errorf("page at offset %d: %w", p.body.start, err)
	}
	if len(r.buffer) != p.decodedSize-levelBytes {
		return nil, nil, columnar.Corruptf("the page at offset %d is shorter than its header says", p.body.start)
	}
	return levels, r.buffer, nil
}
