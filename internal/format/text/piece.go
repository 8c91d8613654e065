package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	fastutf8 "github.com/segmentio/asm/utf8"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
)

const (
	// maxCells bounds the spans of one batch, however many fields a row has.
	maxCells = 128 << 10
	// maxOriginBytes is how much of a row an error quotes.
	maxOriginBytes = 1024
)

// notUTF8 quotes a row from the word that holds its first bad byte.
func notUTF8(row []byte) error {
	word := 0
	for at := 0; at < len(row); {
		r, size := utf8.DecodeRune(row[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		if at += size; !unicode.IsLetter(r) {
			word = at
		}
	}
	return fmt.Errorf("the row is not valid UTF-8 at %s", column.Quote(bytes.TrimSpace(row[word:])))
}

// Piece is some whole rows, and the batch that is being made of them.
type Piece struct {
	// Data is the Size bytes of the rows, followed by the values that had to be unescaped.
	Data []byte
	Size int
	Last bool // Nothing follows the piece.
	// BinaryDelimiters says that the bytes between fields are not UTF-8, so each field is checked alone.
	BinaryDelimiters bool

	// Cells holds the span of field f in row r of the batch at f*Stride+r. Stride is the most rows.
	Cells  []column.Span
	Stride int
	Rows   int

	nulls, absent flags
	starts        []uint32 // Of each row.
	checked, utf8 bool
	vectors       []column.Vector
	batch         format.Batch

	// The line of one offset is remembered, so that locating rows in order takes one pass.
	lineEnd    []byte
	lineOffset int
	line       int64
}

// flags has a bool for each cell.
type flags struct {
	cells []bool
	used  []bool // By field.
}

func (f *flags) reset(fields, stride int) {
	f.cells, f.used = column.Sized(f.cells, fields*stride), column.Sized(f.used, fields)
	clear(f.used)
}

func (f *flags) set(field, row, stride int) {
	if !f.used[field] {
		f.used[field] = true
		clear(f.cells[field*stride:][:stride])
	}
	f.cells[field*stride+row] = true
}

func (f *flags) of(field, rows, stride int) []bool {
	if !f.used[field] {
		return nil
	}
	return f.cells[field*stride:][:rows:rows]
}

func (p *Piece) reset(data []byte, line int64, lineEnd []byte) {
	p.Data, p.Size, p.Last, p.checked = data, len(data), false, false
	p.lineEnd, p.lineOffset, p.line = lineEnd, 0, line
}

// Oversized reports whether a long row has left p too large to be worth keeping.
func (p *Piece) Oversized() bool { return cap(p.Data) > 8*PieceBytes }

// Begin starts a batch of rows that have the given number of fields.
func (p *Piece) Begin(fields int) {
	if !p.checked {
		p.checked, p.utf8 = true, fastutf8.Valid(p.Data)
	}
	// An odd stride keeps a row's cells out of one cache set.
	p.Stride = min(column.BlockRows-1, maxCells/max(fields, 1), p.Size) | 1
	p.Cells = column.Sized(p.Cells, fields*p.Stride)
	p.nulls.reset(fields, p.Stride)
	p.absent.reset(fields, p.Stride)
	p.Data, p.Rows, p.starts, p.batch.Rejected = p.Data[:p.Size], 0, p.starts[:0], p.batch.Rejected[:0]
}

// Full reports whether the batch can take no more rows.
func (p *Piece) Full() bool { return p.Rows+len(p.batch.Rejected) >= p.Stride }

// SetNull makes a field of the row under way NULL.
func (p *Piece) SetNull(field int) {
	p.nulls.set(field, p.Rows, p.Stride)
	p.Cells[field*p.Stride+p.Rows] = column.Span{}
}

// ClearNull takes SetNull back.
func (p *Piece) ClearNull(field int) { p.nulls.cells[field*p.Stride+p.Rows] = false }

// SetAbsent records that the row under way does not mention a field.
func (p *Piece) SetAbsent(field int) {
	p.SetNull(field)
	p.absent.set(field, p.Rows, p.Stride)
}

// EndRow completes the row that was written as Data[start:end].
func (p *Piece) EndRow(start, end int) {
	if p.BinaryDelimiters && !p.validCells() || !p.BinaryDelimiters && !p.utf8 && !utf8.Valid(p.Data[start:end]) {
		p.Reject(start, notUTF8(p.Data[start:end]))
		return
	}
	p.starts = append(p.starts, uint32(start))
	p.Rows++
}

func (p *Piece) validCells() bool {
	for cell := p.Rows; cell < len(p.Cells); cell += p.Stride {
		if s := p.Cells[cell]; !utf8.Valid(p.Data[s.Start:s.End]) {
			return false
		}
	}
	return true
}

// Reject drops the row under way, which starts at the given offset.
func (p *Piece) Reject(start int, err error) {
	for cell := p.Rows; cell < len(p.Cells); cell += p.Stride {
		p.nulls.cells[cell], p.absent.cells[cell] = false, false
	}
	p.batch.Rejected = append(p.batch.Rejected, format.RowError{Origin: p.Origin(start), Err: err})
}

// Batch returns the selected fields of the rows since Begin, as text.
func (p *Piece) Batch(selected []int) *format.Batch {
	b := &p.batch
	p.vectors = column.Sized(p.vectors, len(selected))
	b.Rows, b.Columns, b.Absent = p.Rows, b.Columns[:0], b.Absent[:0]
	for i, field := range selected {
		v := &p.vectors[i]
		v.Type.Kind = column.String
		v.Spans, v.Nulls = p.Cells[field*p.Stride:][:p.Rows:p.Rows], p.nulls.of(field, p.Rows, p.Stride)
		v.Borrow(p.Data)
		b.Columns, b.Absent = append(b.Columns, v), append(b.Absent, p.absent.of(field, p.Rows, p.Stride))
	}
	return b
}

// Locate implements format.Decoder.
func (p *Piece) Locate(row int) format.Origin { return p.Origin(int(p.starts[row])) }

// Origin describes the text that starts at an offset.
func (p *Piece) Origin(offset int) format.Origin {
	if offset >= p.lineOffset {
		p.line += int64(bytes.Count(p.Data[p.lineOffset:offset], p.lineEnd))
	} else {
		p.line -= int64(bytes.Count(p.Data[offset:p.lineOffset], p.lineEnd))
	}
	p.lineOffset = offset
	start, _, _ := bytes.Cut(p.Data[offset:min(offset+maxOriginBytes, p.Size)], p.lineEnd)
	return format.Origin{Line: p.line, Text: strings.ToValidUTF8(strings.TrimSuffix(string(start), "\r"), "\ufffd")}
}

// Exhausted reports whether p is the last piece of its input.
func (p *Piece) Exhausted() bool { return p.Last }
