package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
)

// Keys reads all of a JSON input and returns the keys of its rows, as text fields in the order in which they first appear.
func (s Spec) Keys(ctx context.Context, source io.Reader) (keys []column.Field, err error) {
	seen := map[string]bool{}
	s.JSON.Unknown = func(key string) {
		if !seen[key] && len(keys) <= column.MaxColumns {
			seen[key], keys = true, append(keys, column.Field{Name: key, Type: column.Of(column.String)})
		}
	}
	r, err := s.Open(source, nil)
	if err != nil {
		return nil, err
	}
	keys = slices.Clone(r.Fields())
	err = format.Each(r, func(*format.Batch, format.Decoder) error {
		if len(keys) > column.MaxColumns {
			return fmt.Errorf("the rows have more than %d keys", column.MaxColumns)
		}
		return context.Cause(ctx)
	})
	return keys, errors.Join(err, r.Close())
}
