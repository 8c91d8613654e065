package load

import (
	"errors"
	"fmt"
	"time"

	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

// Spec describes a load. Its zero value appends every field to the column at the same
// position, and fails at the first value that does not fit.
type Spec struct {
	// Label is the client's own, which commits at most once. ID follows the load through the logs,
	// and is its label if there is no other; it defaults to a new UUID.
	Label, ID string
	Timeout   time.Duration
	// TwoPhase makes Commit stop once the rows are durable, before they are visible.
	TwoPhase bool
	// Streaming keeps the label for the shorter time.
	Streaming bool
	// Env gives the time zone and the time. It defaults to UTC and now.
	Env *expr.Env

	// Columns names the input's fields, by the entries that have no Value, and derives columns by
	// the others, which see the fields and the entries before them. A name need not be a column's.
	// It defaults to the visible columns, followed by Hidden.
	Columns []sql.Assignment
	Hidden  []string
	// Sequence names the field or column that gives a unique table its sequence value.
	Sequence string
	// Preceding selects rows by their fields, and Where by their columns too.
	Preceding, Where sql.Expr
	// Merge says which rows delete their key; under MergeByCondition, those that meet Delete.
	Merge  Merge
	Delete sql.Expr
	// Partial leaves the columns that Columns does not name as they are stored.
	// MustExist then fails the load at a key that is absent.
	Partial, MustExist bool
	// Partitions, if not empty, are the only ones that may take rows.
	Partitions []string

	// Lenient stores NULL for a value that does not fit its column, or cuts text that is too long,
	// and counts that. Otherwise the row is a bad one.
	Lenient bool
	// MaxFilterRatio is the share of the selected rows, from 0 to 1, that may be dropped as bad.
	MaxFilterRatio float64
}

// Merge says which rows of a load delete their key from a unique table.
type Merge uint8

// The merge types.
const (
	Append Merge = iota
	DeleteAll
	MergeByCondition
)

func (s *Spec) check() error {
	switch {
	case !(s.MaxFilterRatio >= 0 && s.MaxFilterRatio <= 1):
		return fmt.Errorf("max_filter_ratio must be from 0 to 1, not %v", s.MaxFilterRatio)
	case s.Merge == MergeByCondition && s.Delete == nil:
		return errors.New("merge type MERGE needs a delete condition")
	case s.Merge != MergeByCondition && s.Delete != nil:
		return errors.New("a delete condition needs merge type MERGE")
	case s.Partial && len(s.Columns) == 0:
		return errors.New("a partial update needs columns, listing the keys and the columns to change")
	default:
		return nil
	}
}
