package rowset_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/rowset/rowsettest"
)

func TestSendersShareAWriter(t *testing.T) {
	const senders, batches, rows = 4, 20, 1000
	tablet := newTablet(t, rowsettest.Schema(column.DuplicateKeys, 1, bigint, text, text))
	tablet.SegmentRows = 35_000 // Enough to give up interning the column whose values all differ.
	memory := budget.New("loads", 1)
	w := tablet.Store.NewWriter(tablet.WriteOptions, memory)
	var want []string
	var running sync.WaitGroup
	for s := range senders {
		for k := range batches * rows {
			want = append(want, fmt.Sprintf("%d|%d of %d|%s", k, k, s, []string{"NULL", "x", ""}[k%3]))
		}
		all := tablet.Parse(tablet.Schema, want[s*batches*rows:]...)
		running.Go(func() {
			for i := range batches {
				sealed, err := w.Append(all.Slice(i*rows, (i+1)*rows), nil)
				if sealed {
					err = errors.Join(err, w.Flush())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
	if w.Size() == 0 || w.Size() != memory.Used() {
		t.Errorf("the writer holds %d bytes and has recorded %d", w.Size(), memory.Used())
	}
	if tablet.Check(w.Spill()); w.Size() != 0 || memory.Used() != 0 {
		t.Errorf("after Spill the writer holds %d bytes and has recorded %d", w.Size(), memory.Used())
	}
	r, err := w.Finish()
	tablet.Check(err)
	w.Abort()
	tablet.Add(r)
	sameRows(t, tablet.Rows(), want...)
	if n := len(tablet.Files()); n != 3 {
		t.Errorf("%d files, want 3", n)
	}
}

// A small segment of distinct texts puts off interning in the next, which then grows large enough to start it.
func TestInterningStartsLate(t *testing.T) {
	tablet := newTablet(t, rowsettest.Schema(column.DuplicateKeys, 1, bigint, text))
	w := tablet.Store.NewWriter(tablet.WriteOptions, budget.New("loads", 1<<30))
	var want []string
	for k := range 50_000 {
		want = append(want, fmt.Sprintf("%d|%s", k, []string{"NULL", fmt.Sprint(k % 999), ""}[min(k%9, 1)+k%7/6]))
	}
	all := tablet.Parse(tablet.Schema, want...)
	for _, ends := range [][2]int{{0, 500}, {500, 9000}, {9000, 45_000}, {45_000, 50_000}} {
		_, err := w.Append(all.Slice(ends[0], ends[1]), nil)
		if tablet.Check(err); ends[0] == 0 {
			w.Seal()
			tablet.Check(w.Flush())
		}
	}
	r, err := w.Finish()
	tablet.Check(err)
	tablet.Add(r)
	sameRows(t, tablet.Rows(), want...)
}

func TestSmallRowsetIsInline(t *testing.T) {
	tablet := newTablet(t, rowsettest.Schema(column.DuplicateKeys, 1, bigint))
	tablet.InlineBytes = 16
	tablet.Load("2", "1")
	if meta := tablet.Views[0].Rowset.Meta(); meta.Format != rowset.InlineFormat || len(tablet.Files()) != 0 {
		t.Errorf("two rows made a %s rowset and the files %v", meta.Format, tablet.Files())
	}
	tablet.Load("3", "4", "5")
	sameRows(t, tablet.Files(), rowset.FileName(tablet.Views[1].Rowset.Meta().ID, 0))
	sameRows(t, tablet.Rows(), "1", "2", "3", "4", "5")
}

func TestWriteIsDurableOrLeavesNothing(t *testing.T) {
	for failAt := 0; ; failAt++ {
		disk, operations := vfs.NewCrashableMem(), 0
		faulty := errorfs.Wrap(disk, errorfs.InjectorFunc(func(errorfs.Op) error {
			if operations++; operations == failAt+1 {
				return errorfs.ErrInjected
			}
			return nil
		}))
		options := rowset.WriteOptions{Schema: rowsettest.Schema(column.DuplicateKeys, 1, bigint), SegmentRows: 2}
		tablet, memory := rowsettest.NewTablet(t, faulty, options), budget.New("loads", 1)
		w := tablet.Store.NewWriter(options, memory)
		_, err := w.Append(tablet.Parse(tablet.Schema, "3", "1", "2"), nil)
		tablet.Check(err)
		r, err := w.Finish()
		if memory.Used() != 0 {
			t.Fatalf("failure %d: %d bytes are still recorded", failAt, memory.Used())
		}
		if err == nil {
			after := rowsettest.NewTablet(t, disk.CrashClone(vfs.CrashCloneCfg{}), options)
			after.Add(after.Store.Open(r.Meta()))
			sameRows(t, after.Rows(), "1", "2", "3")
			if operations > failAt {
				t.Fatalf("failure %d went unreported", failAt)
			}
			return
		}
		if !errors.Is(err, errorfs.ErrInjected) || len(tablet.Files()) != 0 || tablet.Store.IDs.Count() != 0 {
			t.Fatalf("failure %d gave %v and left %v", failAt, err, tablet.Files())
		}
	}
}
