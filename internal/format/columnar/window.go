package columnar

import (
	"errors"
	"fmt"
	"io"

	"github.com/doric-db/doric/column"
)

// Corruptf returns a column.ErrCorrupt that says what is wrong.
func Corruptf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", column.ErrCorrupt, fmt.Sprintf(format, args...))
}

// readAhead spares a system call for each of many tiny pages, and costs little before a large one.
const readAhead = 16 << 10

// Window reads parts of a file into a buffer that it reuses. It trusts no offset or length.
// A copy of an unused Window is another window on the same file.
type Window struct {
	File  io.ReaderAt
	Size  int64
	Share Share

	start  int64
	buffer []byte
}

// Read returns n bytes at an offset, valid until the next call.
func (w *Window) Read(offset, n int64) ([]byte, error) {
	if offset < 0 || n < 0 || n > w.Size-offset {
		return nil, Corruptf("%d bytes at offset %d lie outside the file of %d", n, offset, w.Size)
	}
	if offset < w.start || offset+n > w.start+int64(len(w.buffer)) {
		size := int(min(max(n, readAhead), w.Size-offset))
		if err := w.Share.Hold(size); err != nil {
			return nil, err
		}
		w.start, w.buffer = offset, column.Sized(w.buffer, size)
		if got, err := w.File.ReadAt(w.buffer, offset); got < len(w.buffer) {
			w.Forget()
			if errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			}
			return nil, fmt.Errorf("read at offset %d: %w", offset, err)
		}
	}
	return w.buffer[offset-w.start:][:n], nil
}

// Forget drops the bytes read so far, which the caller may have written over.
func (w *Window) Forget() { w.buffer = w.buffer[:0] }
