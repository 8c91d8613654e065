package input

import (
	"errors"
	"io"
	"time"

	"github.com/doric-db/doric/internal/format"
)

func openORC(io.ReaderAt, int64, *time.Location) (format.Reader, error) {
	return nil, errors.ErrUnsupported
}
