package input

import (
	"errors"
	"io"

	"github.com/doric-db/doric/internal/format"
)

func openArrow(io.Reader) (format.Reader, error) { return nil, errors.ErrUnsupported }

func openORC(io.ReaderAt, int64) (format.Reader, error) { return nil, errors.ErrUnsupported }

func openParquet(io.ReaderAt, int64) (format.Reader, error) { return nil, errors.ErrUnsupported }
