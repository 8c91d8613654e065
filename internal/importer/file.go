package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/compress"
	"github.com/doric-db/doric/internal/format/infer"
	"github.com/doric-db/doric/internal/format/input"
)

// A file's format and dialect are told from its first headBytes, or from more if its first row is longer.
const (
	headBytes    = 256 << 10
	maxHeadBytes = 16 << 20
)

// file is one input, and all that has been found out about it.
type file struct {
	name      string
	spooled   *input.Spooled // A pipe has to be read more than once.
	size      int64
	codec     compress.Codec
	encoding  encoding.Encoding // Nil for UTF-8.
	head      []byte            // The start of the content.
	headLimit int

	// spec reads the content. A header counts among the lines to skip.
	spec   input.Spec
	fields []field
	// named is false if the fields have no names of their own, and go to the columns in order.
	named bool
	// footerLine, if not 0, is the first line that is left out.
	footerLine int64
}

// field is one field of a file.
type field struct {
	column.Field        // As the file has it.
	column       string // Where it goes; empty if nowhere.
	profile      *infer.Column
}

func openFile(name string, o *Options, stdin io.Reader) (f *file, err error) {
	f = &file{name: name, headLimit: headBytes}
	if err = f.locate(stdin); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			f.close()
		}
	}()
	if err = f.readHead(); err != nil {
		return f, err
	}
	if f.codec = compress.ByMagic(f.head); f.codec != compress.None {
		if err = f.readHead(); err != nil {
			return f, err
		}
	}
	if f.spec.Format = cmp.Or(input.Format(o.Format), binaryFormat(f.head)); f.spec.Format == "" || f.isText() {
		err = f.decodeText(o.Encoding)
	}
	return f, err
}

func (f *file) locate(stdin io.Reader) (err error) {
	if f.name == "-" {
		f.name = "standard input"
	} else {
		opened, err := os.Open(f.name)
		if err != nil {
			return errors.Unwrap(err)
		}
		defer opened.Close()
		if info, err := opened.Stat(); err == nil && info.Mode().IsRegular() {
			f.size = info.Size()
			return nil
		}
		stdin = opened
	}
	if f.spooled, err = input.Spool(stdin, ""); err == nil {
		f.size = f.spooled.Size()
	}
	return err
}

func (f *file) close() {
	if f.spooled != nil {
		_ = f.spooled.Close() // It was only read.
	}
}

func (f *file) isText() bool { return f.spec.Format == input.CSV || f.spec.Format == input.JSON }

func binaryFormat(head []byte) input.Format {
	switch {
	case bytes.HasPrefix(head, []byte("PAR1")):
		return input.Parquet
	case bytes.HasPrefix(head, []byte("ARROW1")), bytes.HasPrefix(head, []byte("\xff\xff\xff\xff")):
		return input.Arrow
	case bytes.HasPrefix(head, []byte("ORC")) && bytes.ContainsAny(head, "\x00\x01\x02\x03\x08"): // Not a header such as ORCID.
		return input.ORC
	default:
		return ""
	}
}

// decodeText arranges for the content to be UTF-8, and tells CSV from JSON.
func (f *file) decodeText(name string) error {
	if name = encodingOf(f.head, name); name != "" {
		named, err := htmlindex.Get(name)
		if err != nil {
			return fmt.Errorf("--encoding %s: %w", name, err)
		}
		if named != unicode.UTF8 { // The readers check that row by row.
			f.encoding = named
			if err := f.readHead(); err != nil {
				return err
			}
		}
	}
	f.head = bytes.TrimPrefix(f.head, []byte(byteOrderMark))
	text := bytes.TrimSpace(f.head)
	switch {
	case len(text) == 0:
		return errors.New("the file is empty")
	case bytes.HasPrefix(text, []byte("PK\x03\x04")), bytes.HasPrefix(text, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("the file is a ZIP archive or a workbook; unpack it, or save the sheet as CSV")
	case bytes.HasPrefix(text, []byte("\xfd7zXZ")):
		return errors.New("the file is compressed with xz, which is not read; pipe it through xzcat")
	case bytes.IndexByte(text[:min(len(text), 4)], 0) >= 0:
		return errors.New("the file is not valid UTF-8")
	case f.spec.Format != "":
		return nil
	}
	_, plain := compress.BySuffix(f.name)
	switch strings.ToLower(filepath.Ext(plain)) {
	case ".json", ".jsonl", ".ndjson":
		f.spec.Format = input.JSON
	case ".csv", ".tsv":
		f.spec.Format = input.CSV
	case ".parquet", ".orc", ".arrow":
		return errors.New("the file does not start as its name says that it should; it is damaged, or else pass --format")
	default:
		if f.spec.Format = input.CSV; bytes.HasPrefix(bytes.TrimLeft(text, "[ \t\r\n"), []byte("{")) {
			f.spec.Format = input.JSON
		}
	}
	return nil
}

func (f *file) readHead() error {
	return f.read(io.Discard, func(content io.Reader) (err error) {
		f.head, err = io.ReadAll(io.LimitReader(content, int64(f.headLimit)))
		return err
	})
}

const byteOrderMark = "\ufeff"

func (f *file) headIsCut() bool { return len(f.head) >= f.headLimit-len(byteOrderMark) }

func (f *file) growHead() error {
	if f.headLimit *= 8; f.headLimit > maxHeadBytes {
		return fmt.Errorf("the first row is longer than %d MiB; is a quote never closed?", maxHeadBytes>>20)
	}
	err := f.readHead()
	f.head = bytes.TrimPrefix(f.head, []byte(byteOrderMark))
	return err
}

// readStored gives use the file's bytes as they are stored.
func (f *file) readStored(use func(*io.SectionReader) error) error {
	if f.spooled != nil {
		return use(io.NewSectionReader(f.spooled, 0, f.size))
	}
	opened, err := os.Open(f.name)
	if err != nil {
		return err
	}
	defer opened.Close()
	return use(io.NewSectionReader(opened, 0, f.size))
}

// read gives use the file's content, decompressed and in UTF-8, and copies the stored bytes to progress.
func (f *file) read(progress io.Writer, use func(content io.Reader) error) error {
	return f.readStored(func(stored *io.SectionReader) error {
		content, err := f.codec.NewReader(io.TeeReader(stored, progress))
		if err != nil {
			return err
		}
		defer content.Close()
		if f.encoding != nil {
			return use(transform.NewReader(content, &strictDecoder{Transformer: f.encoding.NewDecoder(), encoding: f.encoding}))
		}
		return use(content)
	})
}
