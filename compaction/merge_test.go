package compaction

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/rowset/rowsettest"
)

// mixedTablet has two segments that need no merge, with overlapping ones between them.
func mixedTablet(t *testing.T, fs vfs.FS) *rowsettest.Tablet {
	schema := rowsettest.Schema(column.UniqueKeys, 1, column.Of(column.Int), column.Of(column.String))
	tablet := rowsettest.NewTablet(t, fs, rowset.WriteOptions{Schema: schema, SegmentRows: 4})
	tablet.Load("8|a", "9|a")
	tablet.Load("3|b", "5|b", "7|b")
	tablet.Load("1|c", "2|c")
	tablet.Load("4|d", "5|d", "6|d")
	return tablet
}

func TestMergeLinksWhatNeedsNoMergeAndCarriesDeletes(t *testing.T) {
	tablet := mixedTablet(t, vfs.NewMem())
	result, err := Merge(t.Context(), tablet.Store, tablet.Views, Options{WriteOptions: tablet.WriteOptions})
	tablet.Check(err)
	if meta := result.Rowset.Meta(); result.Linked != 2 || len(meta.Segments) != 4 || meta.Rows() != 9 {
		t.Fatalf("linked %d of %+v", result.Linked, meta.Segments)
	}
	if merged := []rowset.View{{Rowset: result.Rowset}}; !Settled(tablet.Schema, merged) || Settled(tablet.Schema, tablet.Views) {
		t.Error("only the merged tablet should be settled")
	}
	tablet.Load("2|e", "6|e")
	var deletes []rowset.Deletes
	for _, v := range tablet.Views[:4] {
		deletes = append(deletes, v.Deletes)
		tablet.Check(tablet.Store.Remove(v.Rowset))
	}
	tablet.Views = []rowset.View{{Rowset: result.Rowset, Deletes: result.Carry(deletes)}, tablet.Views[4]}
	if got, want := tablet.Rows(), []string{"1|c", "3|b", "4|d", "5|d", "7|b", "8|a", "9|a", "2|e", "6|e"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFailedOrCancelledMergeLeavesNothing(t *testing.T) {
	for _, cancelling := range []bool{false, true} {
		for failAt := 1; ; failAt++ {
			ctx, cancel := context.WithCancelCause(t.Context())
			countdown := -1
			due := func() bool { countdown--; return countdown == 0 }
			tablet := mixedTablet(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(errorfs.Op) error {
				if !cancelling && due() {
					return errorfs.ErrInjected
				}
				return nil
			})))
			files, rows := len(tablet.Files()), tablet.Rows()
			countdown = failAt
			_, err := Merge(ctx, tablet.Store, tablet.Views, Options{WriteOptions: tablet.WriteOptions, Yield: func() {
				if cancelling && due() {
					cancel(errorfs.ErrInjected)
				}
			}})
			if cancel(nil); err == nil && countdown > 0 && failAt > 3 {
				break
			}
			if !errors.Is(err, errorfs.ErrInjected) || len(tablet.Files()) != files || tablet.Store.IDs.Count() != 0 || !slices.Equal(tablet.Rows(), rows) {
				t.Fatalf("cancelling=%v: failure %d gave %v and left %v", cancelling, failAt, err, tablet.Files())
			}
		}
	}
}

// A file of Doris's may hold a key twice, as this one does by having lost a key column.
func TestDeletesAreCarriedFromASegmentThatRepeatsAKey(t *testing.T) {
	integer := column.Of(column.Int)
	old := rowsettest.Schema(column.AggregateKeys, 2, integer, integer, integer)
	old.Columns[2].Aggregation = column.Max
	schema := &column.Schema{Version: 2, Model: old.Model, Keys: 1, Columns: []column.Column{old.Columns[0], old.Columns[2]}}
	tablet := rowsettest.NewTablet(t, vfs.NewMem(), rowset.WriteOptions{Schema: schema})
	tablet.Add(tablet.Write(old, tablet.Parse(old, "1|1|10", "1|2|11", "3|1|30")))
	tablet.Load("2|20")
	result, err := Merge(t.Context(), tablet.Store, tablet.Views, Options{WriteOptions: tablet.WriteOptions})
	tablet.Check(err)
	late := make([]rowset.Deletes, 2)
	late[0].Add(0, 0, 1)
	tablet.Views = []rowset.View{{Rowset: result.Rowset, Deletes: result.Carry(late)}}
	if got, want := tablet.Rows(), []string{"2|20", "3|30"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
