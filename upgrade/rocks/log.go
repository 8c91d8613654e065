package rocks

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
)

// readLog calls apply with each record of a manifest or a write-ahead log.
func readLog(fs vfs.FS, dir, name string, apply func(*decoder)) error {
	data, err := readFile(fs, fs.PathJoin(dir, name))
	if err != nil {
		return err
	}
	for r := record.NewReader(bytes.NewReader(data), 0); ; {
		start := r.Offset()
		var d decoder
		next, err := r.Next()
		if err == nil {
			d.data, err = io.ReadAll(next)
		}
		switch {
		case errors.Is(err, io.EOF), err != nil && isLastRecord(data, int(start)):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w: the record at %d is unreadable and is not the last", name, column.ErrCorrupt, start)
		}
		if apply(&d); d.err != nil {
			return fmt.Errorf("%s: the record at %d: %w", name, start, d.err)
		}
	}
}

// isLastRecord reports whether only zeros follow the record at an offset. A record is chunks, none
// crossing a block, of a checksum (4 bytes), a length (2), a type (1) and that many bytes.
func isLastRecord(data []byte, at int) bool {
	const blockSize, headSize, firstChunk, middleChunk = 32 << 10, 7, 2, 3
	for more := true; more; {
		if left := blockSize - at%blockSize; left < headSize {
			at += left
		}
		if at+headSize > len(data) {
			return true
		}
		more = data[at+6] == firstChunk || data[at+6] == middleChunk
		at = min(at+headSize+int(binary.LittleEndian.Uint16(data[at+4:])), at-at%blockSize+blockSize)
	}
	return at >= len(data) || len(bytes.Trim(data[at:], "\x00")) == 0
}

// decoder reads one record. After a failure it has no more data.
type decoder struct {
	data []byte
	err  error
}

func (d *decoder) fail(format string, args ...any) {
	if d.data = nil; d.err == nil {
		d.err = fmt.Errorf(format, args...)
	}
}

func (d *decoder) number() uint64 {
	x, n := binary.Uvarint(d.data)
	if n <= 0 {
		d.fail("%w: a number is cut short", column.ErrCorrupt)
		return 0
	}
	d.data = d.data[n:]
	return x
}

func (d *decoder) take(n uint64) []byte {
	if n > uint64(len(d.data)) {
		d.fail("%w: a string is cut short", column.ErrCorrupt)
		return nil
	}
	b := d.data[:n]
	d.data = d.data[n:]
	return b
}

func (d *decoder) bytes() []byte { return d.take(d.number()) }

// readBatch reads a record of a write-ahead log: a sequence number (8 bytes), a count (4), and writes.
func readBatch(d *decoder, wanted uint64, visit visitor) {
	const del, put, familyDel, familyPut = 0, 1, 4, 5
	head := d.take(12)
	for i := uint64(0); len(d.data) > 0; i++ {
		var family uint64
		var value []byte
		tag := d.number()
		if tag == familyDel || tag == familyPut {
			family = d.number()
		} else if tag != del && tag != put {
			d.fail("it has a write of kind %d, which Doris never makes", tag)
		}
		key, live := d.bytes(), tag == put || tag == familyPut
		if live {
			value = d.bytes()
		}
		if d.err == nil && family == wanted {
			visit(key, value, binary.LittleEndian.Uint64(head)+i, live)
		}
	}
}
