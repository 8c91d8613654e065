package mysqld

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/session"
)

// resultWriter is the session.Sink that turns batches into rows on the wire.
type resultWriter struct {
	*connection
	// statement is nil for a query in text. The rows of any other are binary.
	statement *prepared
	header    *session.Header // Nil until there is a result set.
	// start and firstSequence are where the reply began. start is negative once some of it has been sent.
	start         int
	firstSequence byte

	// described holds the packets of the last header, which lookups by key repeat.
	described struct {
		header      *session.Header
		first, next byte
		packets     []byte
	}
}

func (r *resultWriter) reset(statement *prepared) *resultWriter {
	r.statement, r.header, r.start, r.firstSequence = statement, nil, len(r.out), r.sequence
	return r
}

func (r *resultWriter) Begin(header *session.Header) error {
	// A client that claims extensions that were not offered may not have read the offer.
	known := r.extensions == cachesDefinitions && r.statement != nil && r.statement.known == header
	start := r.begin()
	switch r.out = appendLength(r.out, uint64(len(header.Fields))); {
	case known:
		r.out = append(r.out, 0)
	case r.extensions&cachesDefinitions != 0:
		r.out = append(r.out, 1)
	}
	r.end(start)
	switch d := &r.described; {
	case known:
	case d.header == header && d.first == r.sequence:
		r.out, r.sequence = append(r.out, d.packets...), d.next
	default:
		start, d.first = len(r.out), r.sequence
		r.writeDefinitions(header)
		d.header, d.next, d.packets = header, r.sequence, append(d.packets[:0], r.out[start:]...)
	}
	r.header = header
	r.endDefinitions()
	return nil
}

func (r *resultWriter) Write(rows *column.Batch) error {
	for i := range rows.Rows {
		start := r.begin()
		if r.statement != nil {
			r.out = appendBinaryRow(r.out, rows.Columns, i)
		} else {
			r.out = appendTextRow(r.out, rows.Columns, i)
		}
		if r.end(start); len(r.out) >= flushSize {
			if err := r.flushMidway(); err != nil {
				return err
			}
		}
	}
	return nil
}

// flushMidway gives up on a client that stops reading, since the statement holds snapshots and memory meanwhile.
func (r *resultWriter) flushMidway() error {
	r.start = -1
	err := r.flush()
	if err != nil {
		r.cancel(err)
	}
	return err
}

// Interrupt implements session.Interruptible.
func (r *resultWriter) Interrupt(error) { r.hurry() }

// finish ends the reply to a statement. more says that another reply follows.
func (r *resultWriter) finish(result session.Result, err error, more bool) {
	r.hurried.Store(false)
	status := r.status()
	if more {
		status |= mysql.ServerMoreResultsExists
	}
	if r.statement != nil {
		if r.statement.known = r.header; err != nil {
			r.statement.known = nil
		}
	}
	switch {
	case err != nil:
		if r.start >= 0 { // Clients report a plain error better than one among rows.
			r.out, r.sequence = r.out[:r.start], r.firstSequence
		}
		r.writeError(err)
	case r.header != nil:
		r.writeEnd(status)
	default:
		r.writeOK(mysql.OKPacket, result, status)
	}
}

func appendTextRow(dst []byte, columns []*column.Vector, row int) []byte {
	for _, v := range columns {
		if v.IsNull(row) {
			dst = append(dst, nullMark)
		} else {
			dst = appendTextValue(dst, v, row)
		}
	}
	return dst
}

func appendTextValue(dst []byte, v *column.Vector, row int) []byte {
	if kind := v.Type.Kind; kind >= column.Char && kind <= column.JSON {
		return appendCounted(dst, v.Bytes(row))
	}
	at := len(dst)
	dst = column.AppendText(append(dst, 0), v, row)
	size := len(dst) - at - 1
	if size >= nullMark {
		return slices.Replace(dst, at, at+1, appendLength(nil, uint64(size))...)
	}
	dst[at] = byte(size)
	return dst
}

// A binary row is a zero byte, a bitmap of its NULLs that starts at bit 2, and its other values.
func appendBinaryRow(dst []byte, columns []*column.Vector, row int) []byte {
	const firstBit = 2
	bitmap := len(dst) + 1
	dst = append(dst, make([]byte, 1+(len(columns)+firstBit+7)/8)...)
	for i, v := range columns {
		if v.IsNull(row) {
			dst[bitmap+(i+firstBit)/8] |= 1 << ((i + firstBit) % 8)
			continue
		}
		switch v.Type.Kind {
		case column.Boolean, column.TinyInt:
			dst = append(dst, byte(v.Ints[row]))
		case column.SmallInt:
			dst = binary.LittleEndian.AppendUint16(dst, uint16(v.Ints[row]))
		case column.Int:
			dst = binary.LittleEndian.AppendUint32(dst, uint32(v.Ints[row]))
		case column.BigInt:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(v.Ints[row]))
		case column.Float:
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[row])))
		case column.Double:
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[row]))
		case column.Date:
			dst = appendBinaryDate(append(dst, 4), v.Ints[row])
		case column.DateTime:
			dst = appendBinaryDateTime(dst, v.Ints[row])
		default:
			dst = appendTextValue(dst, v, row)
		}
	}
	return dst
}

func appendBinaryDate(dst []byte, days int64) []byte {
	year, month, day := column.Civil(days)
	return append(dst, byte(year), byte(year>>8), byte(month), byte(day))
}

func appendBinaryDateTime(dst []byte, micros int64) []byte {
	days, at := column.DateOf(micros), len(dst)
	sinceMidnight := uint64(micros - days*column.MicrosPerDay)
	seconds, fraction := sinceMidnight/column.MicrosPerSecond, sinceMidnight%column.MicrosPerSecond
	dst = append(appendBinaryDate(append(dst, 0), days), byte(seconds/3600), byte(seconds/60%60), byte(seconds%60))
	if fraction != 0 {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(fraction))
	}
	dst[at] = byte(len(dst) - at - 1)
	return dst
}
