// Package text is what the readers of CSV and JSON share: cutting a stream into pieces of
// whole rows, and presenting a piece's fields as vectors without copying them.
//
// Where a piece ends never depends on how the stream's bytes arrived.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/doric-db/doric/internal/format"
)

// PieceBytes is the usual size of a piece. Each column is parsed in a pass of its own, so
// the piece and its spans must stay in a core's own cache.
const PieceBytes = 384 << 10

var byteOrderMark = []byte("\xef\xbb\xbf")

// Cutter cuts a stream into pieces. It drops a leading byte order mark.
type Cutter struct {
	source    io.Reader
	lineEnd   []byte
	pieceSize int

	rest    []byte // Read, but in no piece yet.
	line    int64  // The line on which rest starts.
	started bool
	err     error // What follows rest: io.EOF or a failure.
}

// NewCutter returns a cutter of pieces of about pieceSize bytes, or PieceBytes if that is 0.
func NewCutter(source io.Reader, lineEnd string, pieceSize int) *Cutter {
	if pieceSize == 0 {
		pieceSize = PieceBytes
	}
	return &Cutter{source: source, lineEnd: []byte(lineEnd), pieceSize: max(pieceSize, len(byteOrderMark)), line: 1}
}

// Cut fills p with the next piece, or returns io.EOF. wholeRows is given bytes that start with a
// row and returns how many of them are whole rows. The last piece is all that remains.
func (c *Cutter) Cut(p *Piece, wholeRows func([]byte) int) error {
	data := append(p.Data[:0], c.rest...)
	end := 0
	for size := max(c.pieceSize, len(data)); end == 0; size = min(2*size, format.MaxRowBytes) {
		data = c.fill(data, size)
		p.Data = data
		switch {
		case c.err != nil && (len(data) == 0 || !errors.Is(c.err, io.EOF)):
			return c.err
		case c.err != nil:
			end = len(data)
		default:
			if end = wholeRows(data); end == 0 && size >= format.MaxRowBytes {
				c.err = fmt.Errorf("line %d: the row is longer than the limit of %d MiB; is the line delimiter wrong, or a quote or bracket never closed?",
					c.line, format.MaxRowBytes>>20)
				return c.err
			}
		}
	}
	c.rest = append(c.rest[:0], data[end:]...)
	p.reset(data[:end], c.line, c.lineEnd)
	if c.line += int64(bytes.Count(p.Data, c.lineEnd)); c.err != nil {
		p.Last = true
	}
	return nil
}

// fill reads until data has size bytes. Unlike io.ReadFull it keeps an early end apart from a broken stream.
func (c *Cutter) fill(data []byte, size int) []byte {
	data = slices.Grow(data, max(size-len(data), 0))
	for len(data) < size && c.err == nil {
		var n int
		n, c.err = c.source.Read(data[len(data):size])
		data = data[:len(data)+n]
	}
	if !c.started {
		c.started = true
		if bytes.HasPrefix(data, byteOrderMark) {
			return c.fill(slices.Delete(data, 0, len(byteOrderMark)), size)
		}
	}
	return data
}

// Unread gives back the bytes of p, the last piece cut, from an offset on.
func (c *Cutter) Unread(p *Piece, from int) {
	c.rest = slices.Insert(c.rest, 0, p.Data[from:p.Size]...)
	c.line = p.Origin(from).Line
}

// WholeLines is the wholeRows of a format in which every line end ends a row.
func (c *Cutter) WholeLines(data []byte) int {
	if len(c.lineEnd) == 1 {
		return bytes.LastIndexByte(data, c.lineEnd[0]) + 1
	}
	// A longer delimiter may overlap itself, so only a search from the front finds the true ones.
	for end := 0; ; {
		i := bytes.Index(data[end:], c.lineEnd)
		if i < 0 {
			return end
		}
		end += i + len(c.lineEnd)
	}
}

// SkipLines drops the next n lines, using p as scratch.
func (c *Cutter) SkipLines(p *Piece, n int) error {
	for n > 0 {
		if err := c.Cut(p, c.WholeLines); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		rest := p.Data
		for ; n > 0 && len(rest) > 0; n-- {
			if err := c.CheckLineEnds(rest); err != nil {
				return err
			}
			_, rest, _ = bytes.Cut(rest, c.lineEnd)
		}
		c.Unread(p, p.Size-len(rest))
	}
	return nil
}

// CheckLineEnds refuses to skip the rest of the input as one line when it is really many, of another ending.
func (c *Cutter) CheckLineEnds(rest []byte) error {
	if !bytes.Contains(rest, c.lineEnd) && bytes.ContainsAny(bytes.TrimRight(rest, "\r\n"), "\r\n") {
		return fmt.Errorf("the lines do not end with %q; set line_delimiter", c.lineEnd)
	}
	return nil
}
