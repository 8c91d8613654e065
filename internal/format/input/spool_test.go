package input

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/formattest"
)

func TestSpoolIsWholeOrFails(t *testing.T) {
	data := make([]byte, 3<<20+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	s, err := Spool(iotest.HalfReader(bytes.NewReader(data)), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if got, err := io.ReadAll(s); err != nil || !bytes.Equal(got, data) {
		t.Errorf("%d bytes of %d: %v", len(got), len(data), err)
	}
	if _, err := Spool(io.MultiReader(bytes.NewReader(data), iotest.ErrReader(io.ErrUnexpectedEOF)), t.TempDir()); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a cut stream: %v", err)
	}
	gone, full := io.Pipe()
	gone.Close()
	if _, err := copyOverlapped(full, bytes.NewReader(data)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed write: %v", err)
	}
}

func TestArrowFilesLoadFromAStream(t *testing.T) {
	for _, name := range []string{"polars.arrow", "types.arrow"} {
		data, spec := formattest.Fixture(t, name), Spec{Format: Arrow}
		want := formattest.ReadAll(t, func(data []byte) (format.Reader, error) { return spec.Open(bytes.NewReader(data), nil) }, data)
		got := formattest.ReadAll(t, func(data []byte) (format.Reader, error) { return spec.Open(bytes.NewBuffer(data), nil) }, data)
		formattest.CheckSame(t, got, want)
	}
}
