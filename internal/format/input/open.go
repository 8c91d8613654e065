package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/arrow"
	"github.com/doric-db/doric/internal/format/compress"
	"github.com/doric-db/doric/internal/format/csv"
	"github.com/doric-db/doric/internal/format/json"
	"github.com/doric-db/doric/internal/format/orc"
	"github.com/doric-db/doric/internal/format/parquet"
)

// File is a source that can also be read at any offset, as an *io.SectionReader can.
type File interface {
	io.Reader
	io.ReaderAt
	Size() int64
}

// Open returns a reader of source, which is best a File. want lists the fields that are expected
// of a format that does not name its own; if it is nil, they are taken from the first rows.
func (s Spec) Open(source io.Reader, want []column.Field) (format.Reader, error) {
	r := new(reader)
	var err error
	if r.Reader, err = s.open(r, source, want); err != nil {
		return nil, errors.Join(err, r.release())
	}
	return r, nil
}

func (s Spec) open(r *reader, source io.Reader, want []column.Field) (format.Reader, error) {
	if s.Compression != compress.None {
		plain, err := s.Compression.NewReader(source)
		if err != nil {
			return nil, err
		}
		r.held, source = append(r.held, plain), plain
		if s.MaxBytes > 0 {
			source = Limit(plain, s.MaxBytes, fmt.Errorf("the input is larger than %d MiB when decompressed", s.MaxBytes>>20))
		}
	}
	file, isFile := source.(File)
	switch s.Format {
	case CSV:
		s.CSV.Fields = len(want)
		return csv.NewReader(source, s.CSV)
	case JSON:
		s.JSON.Fields = want
		return json.NewReader(source, s.JSON)
	case Arrow:
		buffered := bufio.NewReader(source)
		head, err := buffered.Peek(arrow.HeadBytes)
		if err != nil && err != io.EOF { // A wrapped EOF is a cut input.
			return nil, err
		}
		if !arrow.NeedsFooter(head) && (!isFile || !arrow.IsFile(head)) {
			return arrow.NewReader(buffered, s.Options)
		}
		source = buffered
	default:
	}
	if !isFile {
		spooled, err := Spool(source, s.TempDir)
		if err != nil {
			return nil, err
		}
		r.held, file = append(r.held, spooled), spooled
	}
	switch s.Format {
	case Arrow:
		return arrow.OpenFile(file, file.Size(), s.Options)
	case ORC:
		return orc.Open(file, file.Size(), s.Options)
	default:
		return parquet.Open(file, file.Size(), s.Options)
	}
}

// reader closes what was opened under it.
type reader struct {
	format.Reader
	held []io.Closer
}

// Unwrap returns the format's own reader under one that Open returned.
func Unwrap(r format.Reader) format.Reader { return r.(*reader).Reader }

func (r *reader) Close() error { return errors.Join(r.Reader.Close(), r.release()) }

func (r *reader) release() (err error) {
	for _, c := range r.held {
		err = errors.Join(err, c.Close())
	}
	return err
}

// Limit returns a reader that fails with tooLarge once source has given more than limit bytes.
func Limit(source io.Reader, limit int64, tooLarge error) io.Reader {
	return &limitedReader{source, limit, tooLarge}
}

type limitedReader struct {
	source   io.Reader
	left     int64
	tooLarge error
}

func (r *limitedReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if r.left -= int64(n); r.left < 0 {
		return n, r.tooLarge
	}
	return n, err
}
